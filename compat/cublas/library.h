// The cuBLAS that a caller would have reached without fastgemm. One process may hold both 12
// and 13. None is ever loaded from here.
#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "core/lazy.h"
#include "core/loader.h"
#include "cublas/abi.h"
#include "cublas/environment.h"
#include "cublas/lt_defaults.h"

namespace fastgemm::cublas {

class Library {
 public:
  constexpr Library() = default;  // for a caller that is not known
  explicit Library(const Module& caller);

  // `code` is an address in the caller.
  static const Library& of(const void* code) noexcept;

  template <class... Parameters, class... Arguments>
  Status call(Function<Status(Parameters...)> function, Arguments... arguments) const {
    void* address = slots_[static_cast<std::size_t>(function.slot)].load(std::memory_order_acquire);
    if (address == nullptr) address = bind(function.name, function.slot);
    if (address == nullptr) return kNotInitialized;
    return reinterpret_cast<Status (*)(Parameters...)>(address)(arguments...);
  }

  // Calls a function that fastgemm stands in for.
  template <class Signature, class... Arguments>
  Status pass_on(Function<Signature> function, Arguments... arguments) const {
    const Library* const outer = std::exchange(passing_on_, this);
    const Status status = call(function, arguments...);
    passing_on_ = outer;
    return status;
  }

  // Whether cuBLAS itself is calling. It builds its routines on cublasLtMatmul.
  bool is_reentered() const { return caller_is_cublas_ || passing_on_ != nullptr; }

  // Whether the library that has `get_property` is of a version whose every mode we know.
  bool is_known_version(Function<Status(int, int*)> get_property) const;

  const Environment& environment() const { return environment_; }
  Lazy<const LtDefaults>& lt_defaults() const { return lt_defaults_; }
  static constexpr bool is_global() { return false; }

 private:
  void* bind(const char* name, int slot) const noexcept;

  static constinit thread_local inline const Library* passing_on_ = nullptr;

  const char* caller_path_ = "";
  bool caller_is_cublas_ = false;
  Environment environment_{.objection = "out of host memory"};
  mutable std::array<std::atomic<void*>, kSlots> slots_{};
  mutable Lazy<const LtDefaults> lt_defaults_;
};

}  // namespace fastgemm::cublas
