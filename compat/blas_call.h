// What all BLAS entry points share: BLAS returns nothing, so failures are reported its own way.
#pragma once

#include "core/call.h"

namespace fastgemm {

// `blas_name` is the routine as xerbla_ knows it: six characters, in upper case.
void serve_blas(const char* blas_name, const Call& call);

}  // namespace fastgemm
