// The cuBLAS that a caller would have reached without fastgemm. One process may hold both 12
// and 13. None is ever loaded from here.
#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "core/lazy.h"
#include "cublas/abi.h"
#include "cublas/environment.h"
#include "cublas/lt_defaults.h"
#include "loader/cublas_entries.h"

namespace fastgemm::cublas {

// As opposed to another library that stands in for some of cuBLAS, such as a tracer.
bool is_cublas(const Image& library);

class Library {
 public:
  constexpr Library() = default;  // for a caller that is not known
  // For a caller that looked the function up, `module` is the cuBLAS in which it did.
  Library(const Module& module, Route route);

  // Of the call that has just come in.
  static const Library& of(const void* return_address) noexcept;

  // For an entry point, which knows better than the return address.
  static void choose_for_next_call(Route route, const void* address) { chosen_ = {route, address}; }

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

  Route route() const { return route_; }
  const Environment& environment() const { return environment_; }
  Lazy<const LtDefaults>& lt_defaults() const { return lt_defaults_; }
  static constexpr bool is_global() { return false; }

 private:
  void* bind(const char* name, int slot) const noexcept;

  static constinit thread_local inline const Library* passing_on_ = nullptr;
  static constinit thread_local inline std::pair<Route, const void*> chosen_{};

  const char* path_ = "";
  Route route_ = Route::linked;
  bool caller_is_cublas_ = false;
  Environment environment_{.objection = "out of host memory"};
  mutable std::array<std::atomic<void*>, kSlots> slots_{};
  mutable Lazy<const LtDefaults> lt_defaults_;
};

}  // namespace fastgemm::cublas
