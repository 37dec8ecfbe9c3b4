// Which BLAS stands behind each caller. One process can hold several, as Python does with NumPy,
// SciPy and PyTorch, and each caller keeps the one it was built with.
#pragma once

#include "host/host_blas.h"

namespace fastgemm {

struct Binding {
  HostBlas blas;
  bool wide = false;  // whether the caller's integers have 64 bits
};

// `caller` is an address in the calling code. Looked up on first use, since libraries load late.
const Binding& binding_for(Spelling spelling, const void* caller) noexcept;

const Binding& native_binding() noexcept;

}  // namespace fastgemm
