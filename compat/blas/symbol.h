// One exported name of a routine.
#pragma once

#include "core/routine_table.h"
#include "host/blas_library.h"

namespace fastgemm {

enum class Batch : std::uint8_t { none, groups, strided };

struct Symbol {
  const char* name;
  Spelling spelling;
  const Routine& routine;
  Batch batch;
  int slot;              // for CallerBlas
  bool is_lp64 = false;  // its integers have 32 bits even beside a 64-bit BLAS
};

}  // namespace fastgemm
