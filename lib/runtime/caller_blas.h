// Which BLAS stands behind each caller. One process can hold several, as Python does with NumPy,
// SciPy and PyTorch, and each caller keeps the one it was built with.
//
// Nothing here takes a lock, which could deadlock against the loader's when a library's constructor
// calls BLAS, and nothing fails when the heap is full.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "core/loader.h"
#include "host/host_blas.h"

namespace fastgemm {

class CallerBlas {
 public:
  static constexpr int kMostSymbols = 480;

  // For a caller that is not known to have a BLAS.
  constexpr explicit CallerBlas(Spelling spelling)
      : spelling_(spelling),
        is_ilp64_(spelling == Spelling::suffixed || spelling == Spelling::numpy) {}
  CallerBlas(const Module& caller, Spelling spelling);

  // Whether the caller's integers have 64 bits.
  bool is_ilp64() const { return is_ilp64_; }

  // Chosen on first use, so that a program that only uses the GPU never loads a BLAS.
  HostBlas host_blas() const noexcept;

  // Whether the caller's BLAS is in the global scope, where every later caller finds it too.
  bool is_global() const { return is_global_; }

  struct OwnFunction {
    void* address = nullptr;  // that the caller would have reached without fastgemm; null if none
    bool is_in_a_blas = false;
  };

  // Each exported name has a `slot` of its own, in which these two keep their answers.
  OwnFunction own_function(const char* name, int slot) const noexcept;

  // Null unless that function is the host BLAS's. A program may have a slow CBLAS beside a fast
  // BLAS, and FASTGEMM_HOST_BLAS may name another.
  void* own_function_in_host_blas(const char* name, int slot) const noexcept;

 private:
  struct Binding {
    std::atomic<void*> address{nullptr};
    std::atomic<bool> is_in_a_blas{false};
    std::atomic<bool> is_in_host_blas{false};
    std::atomic<bool> was_looked_up{false};
    std::atomic<bool> was_compared{false};  // with the host BLAS
  };
  enum class State : std::uint8_t { empty, being_written, ready };

  Spelling spelling_;
  std::optional<BlasLibrary> own_;
  bool is_ilp64_;
  bool is_global_ = false;
  bool is_uncertain_ = false;  // of the width of its integers
  const char* caller_path_ = "";
  mutable std::array<Binding, kMostSymbols> bindings_{};
  mutable std::atomic<State> state_{State::empty};
  mutable HostBlas host_blas_;
};

// `code` is an address in the caller.
const CallerBlas& caller_blas(Spelling spelling, const void* code) noexcept;
const CallerBlas& native_caller_blas() noexcept;

}  // namespace fastgemm
