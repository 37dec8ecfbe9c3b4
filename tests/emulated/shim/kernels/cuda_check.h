// Stands in for lib/kernels/cuda_check.h. The emulated driver has only one function.
#pragma once

#include <cuda.h>

#include <string>

#include "core/error.h"

namespace fastgemm {

template <class Function>
Function* driver_function(const char* /*name*/) {
  return cuTensorMapEncodeTiled;
}

}  // namespace fastgemm
