// Marks a function that both kernels and the CPU call, where it cannot be constexpr.
#pragma once

#ifdef __CUDACC__
#define FASTGEMM_HOST_DEVICE __host__ __device__
#else
#define FASTGEMM_HOST_DEVICE
#endif
