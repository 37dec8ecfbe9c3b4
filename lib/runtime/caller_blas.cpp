#include "runtime/caller_blas.h"

#include <array>
#include <cstring>
#include <new>

#include "core/scopes.h"
#include "core/stack.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

// Runs `body` as work that is done once.
template <class Body>
void set_up(const Body& body) noexcept {
  with_large_stack([&] {
    const SetupScope scope;
    body();
  });
}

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

CallerBlas::CallerBlas(Spelling spelling, const Module& caller) : CallerBlas(spelling) {
  // The loader's order. Python's extension modules are found only by its second step.
  own_ = BlasLibrary::within(RTLD_NEXT, spelling);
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

struct CallerBlasTable::Entry {
  Spelling spelling;
  Module caller;
  CallerBlas blas;
  Entry* next;
  std::atomic<std::uint64_t> checked_at{0};  // the loader's count of changes

  // Otherwise a plugin may have been unloaded, and one with another BLAS mapped in its place.
  bool lasts() const { return caller.is_program || caller.begin == 0 || blas.is_global(); }
};

const CallerBlas& CallerBlasTable::find(Spelling spelling, const void* code) noexcept {
  // Unloading one library and loading another takes several times as long.
  constexpr std::uint64_t kAgeInTicks = 1 << 15;
  for (const Entry* entry = first_; entry != nullptr; entry = entry->next) {
    if (entry->spelling == spelling && entry->caller.holds(code) &&
        (entry->lasts() || entry->checked_at == loader_changes(kAgeInTicks))) {
      return entry->blas;
    }
  }
  const CallerBlas* found = nullptr;
  set_up([&] { found = &find_or_add(spelling, code); });
  return *found;
}

const CallerBlas& CallerBlasTable::find_or_add(Spelling spelling, const void* code) noexcept {
  const std::uint64_t changes = loader_changes(0);
  const Module caller = module_at(code);
  Entry* entry = first_;
  while (entry != nullptr &&
         (entry->spelling != spelling || entry->caller.begin != caller.begin ||
          entry->caller.end != caller.end || entry->caller.fingerprint != caller.fingerprint)) {
    entry = entry->next;
  }
  if (entry == nullptr) {
    entry = new (std::nothrow) Entry{spelling, caller, {spelling, caller}, first_};
    if (entry == nullptr) return unknown_callers[static_cast<std::size_t>(spelling)];
    while (!first_.compare_exchange_weak(entry->next, entry)) {
    }
  }
  entry->checked_at = changes;
  return entry->blas;
}

const CallerBlas& caller_blas(Spelling spelling, const void* code) noexcept {
  return runtime().callers().find(spelling, code);
}

const CallerBlas& native_caller_blas() noexcept { return caller_blas(Spelling::plain, nullptr); }

}  // namespace fastgemm
