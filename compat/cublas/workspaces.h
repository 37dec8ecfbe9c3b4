// Remembers the handles that were given a tiny workspace, since cuBLAS has no getter for it. A
// program does that to stop split-k, so that a row's result does not depend on the size of its
// batch.
#pragma once

#include <cstddef>

#include "cublas/abi.h"

namespace fastgemm::cublas {

inline constexpr const char* kTinyWorkspace = "a tiny workspace";

constexpr bool is_tiny_workspace(std::size_t bytes) { return bytes < std::size_t{1} << 20; }

void set_has_tiny_workspace(Handle handle, bool is_tiny);
bool has_tiny_workspace(Handle handle);

}  // namespace fastgemm::cublas
