// Which BLAS stands behind each caller. One process can hold several, as Python does with NumPy,
// SciPy and PyTorch, and each caller keeps the one it was built with.
//
// Nothing here takes a lock, which could deadlock against the loader's when a library's constructor
// calls BLAS, and nothing fails when the heap is full.
#pragma once

#include <atomic>
#include <optional>

#include "host/host_blas.h"

namespace fastgemm {

class CallerBlas {
 public:
  // For a caller that is not known to have a BLAS.
  constexpr explicit CallerBlas(Spelling spelling)
      : spelling_(spelling), wide_(spelling == Spelling::suffixed || spelling == Spelling::numpy) {}
  CallerBlas(Spelling spelling, const Module& caller);

  // Whether the caller's integers have 64 bits.
  bool wide() const { return wide_; }

  // Chosen on first use, so that a program that only uses the card never loads a BLAS.
  HostBlas host_blas() const noexcept;

 private:
  enum class State : std::uint8_t { empty, being_written, ready };

  Spelling spelling_;
  std::optional<BlasLibrary> own_;
  bool wide_;
  mutable std::atomic<State> state_{State::empty};
  mutable HostBlas host_blas_;
};

class CallerBlasTable {
 public:
  // `code` is an address in the caller. It is looked up on first use, since libraries load late.
  const CallerBlas& find(Spelling spelling, const void* code) noexcept;

 private:
  struct Entry;

  const CallerBlas& find_or_add(Spelling spelling, const void* code) noexcept;

  std::atomic<Entry*> first_{nullptr};  // a list that only grows
};

const CallerBlas& caller_blas(Spelling spelling, const void* code) noexcept;
const CallerBlas& native_caller_blas() noexcept;

}  // namespace fastgemm
