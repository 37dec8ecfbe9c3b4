// Any problem on the CPU, on top of the host's BLAS.
#pragma once

#include "core/problem.h"
#include "host/host_blas.h"

namespace fastgemm {

// These compute all of C, or the part at `first`. They work even with no memory to spare, so that
// they can always finish what the GPU has begun. Parts of a routine must come in the order of
// lower_part.
void multiply_on_host(const Problem& problem, const HostBlas& blas);
void multiply_on_host(const Problem& problem, const Extent& first, const Extent& size,
                      const HostBlas& blas);

// Sums one element of a plain product on this thread, for the floating-point flags that this
// raises.
void raise_flags_of_element(const Problem& problem, const Extent& at);

// A BLAS may count the distance between neighbouring lines in 32 bits, and then reads the wrong
// ones: OpenBLAS's small kernels for AVX-512 reach 16 lines at once that way.
bool has_distant_lines(const Problem& problem);

// Finishes the problem, fusion and all, from its `sums`.
void store_on_host(const Problem& problem, const Output& sums);

// C = beta * C.
void scale_on_host(const Problem& problem);

}  // namespace fastgemm
