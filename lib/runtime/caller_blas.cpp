#include "runtime/caller_blas.h"

#include <array>
#include <cstring>
#include <new>

#include "core/set_up.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

const char* requested_library() noexcept {
  try {
    return runtime().settings().host_blas.c_str();
  } catch (const std::bad_alloc&) {
    return "";
  }
}

// By spelling. They serve while the heap is full.
constinit std::array unknown_callers{CallerBlas(Spelling::plain), CallerBlas(Spelling::suffixed),
                                     CallerBlas(Spelling::numpy), CallerBlas(Spelling::scipy)};

}  // namespace

CallerBlas::CallerBlas(const Module& caller, Spelling spelling) : CallerBlas(spelling) {
  // The loader's order. Python's extension modules are found only by its second step.
  own_ = BlasLibrary::within(global_scope(), spelling);
  is_global_ = own_.has_value();
  if (!own_ && caller.path[0] != '\0') own_ = BlasLibrary::open(caller.path, RTLD_NOLOAD, spelling);
  if (const char* const copy = strdup(caller.path)) caller_path_ = copy;
  if (spelling == Spelling::plain && own_) wide_ = own_->has_wide_integers();
}

HostBlas CallerBlas::host_blas() const noexcept {
  if (state_ == State::ready) return host_blas_;
  HostBlas chosen;
  set_up([&] { chosen = HostBlas::choose(requested_library(), own_, spelling_); });
  State expected = State::empty;
  if (state_.compare_exchange_strong(expected, State::being_written)) {
    host_blas_ = chosen;
    state_ = State::ready;
  }
  return chosen;
}

CallerBlas::OwnFunction CallerBlas::own_function(const char* name, int slot) const noexcept {
  Slot& kept = slots_[static_cast<std::size_t>(slot)];
  if (!kept.was_looked_up) {
    set_up([&] {
      kept.address = symbol_bound_to(caller_path_, name);
      kept.is_in_a_blas = is_in_a_blas(kept.address);
    });
    kept.was_looked_up = true;
  }
  return {kept.address, kept.is_in_a_blas};
}

void* CallerBlas::own_function_in_host_blas(const char* name, int slot) const noexcept {
  Slot& kept = slots_[static_cast<std::size_t>(slot)];
  if (!kept.was_compared) {
    const void* const address = own_function(name, slot).address;
    set_up([&] { kept.is_in_host_blas = host_blas().shares_library_with(address); });
    kept.was_compared = true;
  }
  return kept.is_in_host_blas ? kept.address.load() : nullptr;
}

const CallerBlas& caller_blas(Spelling spelling, const void* code) noexcept {
  const CallerBlas* const found = runtime().callers(spelling).find(code, spelling);
  return found != nullptr ? *found : unknown_callers[static_cast<std::size_t>(spelling)];
}

const CallerBlas& native_caller_blas() noexcept { return caller_blas(Spelling::plain, nullptr); }

}  // namespace fastgemm
