#include "runtime/caller_blas.h"

#include <array>
#include <cstring>
#include <new>

#include "core/binding.h"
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

bool calls_blas(const Image& module) {
  const std::optional<Image> ours = Image::holding(&unknown_callers);
  return module.any_slot([&](const Slot& slot) { return ours->definition(slot.name) != nullptr; });
}

// A function that ends in a jump to BLAS leaves the return address of its own caller. So a call
// that returns to a module with no BLAS calls may be from any module that has some.
bool may_stand_for_another(const Image& caller, const BlasLibrary& its_blas) {
  if (calls_blas(caller)) return false;
  return Image::first([&](const Image& other) {
           return !other.is_fastgemm() && !other.is_named(its_blas.path()) &&
                  other.definition("sgemm_") != nullptr;
         })
      .has_value();
}

}  // namespace

CallerBlas::CallerBlas(const Module& caller, Spelling spelling) : CallerBlas(spelling) {
  const std::optional<Image> image = Image::named(caller.path);
  if (!image) return;
  if (const char* const copy = strdup(caller.path)) caller_path_ = copy;
  own_ = BlasLibrary::of(*image, spelling);
  if (!own_) return;
  if (spelling == Spelling::plain && own_->is_ilp64()) {
    // Reading 32 bits, and passing no call on as it came, is right for a caller of either width.
    is_uncertain_ = may_stand_for_another(*image, *own_);
    is_ilp64_ = !is_uncertain_;
    if (is_uncertain_) own_.reset();
  }
  is_global_ = !is_uncertain_ && own_ == BlasLibrary::within(global_scope(), spelling);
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
  Binding& kept = bindings_[static_cast<std::size_t>(slot)];
  if (!kept.was_looked_up) {
    set_up([&] {
      const std::optional<Image> caller = Image::named(caller_path_);
      void* const address = caller && !is_uncertain_ ? bound_address(*caller, name) : nullptr;
      const std::optional<Image> library = Image::holding(address);
      if (!library || library->is_named("")) return;
      keep_loaded(address);
      kept.is_in_a_blas = is_a_blas(*library);
      kept.address = address;
    });
    kept.was_looked_up = true;
  }
  return {kept.address, kept.is_in_a_blas};
}

void* CallerBlas::own_function_in_host_blas(const char* name, int slot) const noexcept {
  Binding& kept = bindings_[static_cast<std::size_t>(slot)];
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
