// Which BLAS stands behind each caller. One process can hold several, as Python does with NumPy,
// SciPy and PyTorch, and each caller keeps the one it was built with.
#pragma once

#include <atomic>
#include <optional>

#include "host/host_blas.h"

namespace fastgemm {

class Binding {
 public:
  Binding(Spelling spelling, const Module& caller);

  // Whether the caller's integers have 64 bits.
  bool wide() const { return wide_; }

  // Chosen on first use, so that a program that only uses the card never loads a BLAS.
  const HostBlas& blas() const noexcept;

 private:
  Spelling spelling_;
  std::optional<BlasLibrary> own_;
  bool wide_;
  mutable std::atomic<const HostBlas*> blas_{nullptr};
};

// `caller` is an address in the calling code. Looked up on first use, since libraries load late.
const Binding& binding_for(Spelling spelling, const void* caller) noexcept;

const Binding& native_binding() noexcept;

}  // namespace fastgemm
