// BLAS routines return nothing, so they report a bad argument to xerbla_, by its number.
#pragma once

#include "api/entry.h"
#include "blas/symbol.h"

namespace fastgemm {

// Other failures, and those of a process with no xerbla_, are printed.
void report(const Symbol& symbol, fastgemm_layout layout, const Outcome& failure);

}  // namespace fastgemm
