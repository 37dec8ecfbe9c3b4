// Translates the other routines of Level 3, which cuBLAS spells nearly as Fortran does.
#pragma once

#include "core/call.h"
#include "core/function_ref.h"
#include "cublas/library.h"

namespace fastgemm::cublas {

struct Level3 {
  Handle handle;
  // With cuBLAS's own constants for its flags. A syrkx or a herkx is a gemmt with no transb.
  Call call;
  const void* alpha;
  const void* beta = nullptr;
};

Status run(const Library& library, const char* name, const Level3& routine,
           FunctionRef<Status> original);

}  // namespace fastgemm::cublas
