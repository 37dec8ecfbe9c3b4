// A value for each program or library that calls us, found from a return address.
//
// It takes no lock, which could deadlock against the loader's when a library's constructor calls.
#pragma once

#include <atomic>
#include <new>

#include "core/loader.h"
#include "core/set_up.h"

namespace fastgemm {

// A Value is made from the caller's Module. Its is_global() says that any caller would get the
// same.
template <class Value>
class CallerTable {
 public:
  // `code` is an address in the caller. It is looked up on first use, since libraries load late,
  // and again when another library may have taken the address. Null if the heap is full.
  template <class... Arguments>
  const Value* find(const void* code, Arguments... arguments) noexcept {
    // Unloading one library and loading another takes several times as long.
    constexpr std::uint64_t kAgeInTicks = 1 << 15;
    for (const Entry* entry = first_; entry != nullptr; entry = entry->next) {
      if (entry->caller.holds(code) &&
          (entry->lasts() || entry->checked_at == loader_changes(kAgeInTicks))) {
        return &entry->value;
      }
    }
    const Value* found = nullptr;
    set_up([&] { found = find_or_add(code, arguments...); });
    return found;
  }

 private:
  struct Entry {
    Module caller;
    Value value;
    Entry* next;
    std::atomic<std::uint64_t> checked_at{0};  // the loader's count of changes

    // Otherwise a plugin may have been unloaded, and another one mapped in its place.
    bool lasts() const { return caller.is_program || caller.begin == 0 || value.is_global(); }
  };

  template <class... Arguments>
  const Value* find_or_add(const void* code, Arguments... arguments) noexcept {
    const std::uint64_t changes = loader_changes(0);
    const Module caller = module_at(code);
    Entry* entry = first_;
    while (entry != nullptr &&
           (entry->caller.begin != caller.begin || entry->caller.end != caller.end ||
            entry->caller.fingerprint != caller.fingerprint)) {
      entry = entry->next;
    }
    if (entry == nullptr) {
      entry = new (std::nothrow) Entry{caller, Value(caller, arguments...), first_};
      if (entry == nullptr) return nullptr;
      while (!first_.compare_exchange_weak(entry->next, entry)) {
      }
    }
    entry->checked_at = changes;
    return &entry->value;
  }

  std::atomic<Entry*> first_{nullptr};  // a list that only grows
};

}  // namespace fastgemm
