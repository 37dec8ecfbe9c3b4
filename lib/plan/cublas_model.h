// Whether a plan clearly beats cuBLAS, judged from the arguments and the card alone, so that a
// program gets the same bits in every run. The constants were fitted on Hopper.
#pragma once

#include "plan/card_profile.h"
#include "plan/plan.h"

namespace fastgemm {

// Whether cuBLAS should keep the product on any card: it is small, or it has the aligned lines that
// cuBLAS's own tensor-core kernels need.
bool plainly_suits_cublas(const Problem& problem);

// A time that cuBLAS seldom beats, in microseconds.
double cublas_microseconds(const Problem& problem, const CardProfile& card);

// Whether a plan of this modelled time gains enough to be sure of it.
bool clearly_beats_cublas(double microseconds, const Problem& problem, const CardProfile& card);

// The time of an f16x3 plan on data that sends all of C to the repair, given bf16x6's time.
double microseconds_on_wide_data(const Problem& problem, const Plan& plan, double of_bf16x6,
                                 const DeviceInfo& card);

}  // namespace fastgemm
