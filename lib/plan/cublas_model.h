// Whether a plan clearly beats cuBLAS, judged from the arguments and the GPU alone, so that a
// program gets the same bits in every run. The constants were fitted on Hopper.
#pragma once

#include "plan/gpu_profile.h"

namespace fastgemm {

// Whether cuBLAS should keep the product on any GPU: it is small, or it has the aligned lines that
// cuBLAS's own tensor-core kernels need.
bool plainly_suits_cublas(const Problem& problem);

// A time that cuBLAS seldom beats, in microseconds.
double cublas_microseconds(const Problem& problem, const GpuProfile& gpu);

// The most microseconds that a plan may take and still be clearly faster.
double longest_to_beat_cublas(const Problem& problem, const GpuProfile& gpu);

// The most that it may take on hard data.
double longest_on_hard_data(const Problem& problem, const GpuProfile& gpu);

}  // namespace fastgemm
