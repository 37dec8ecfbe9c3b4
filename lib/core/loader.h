// What the dynamic loader has loaded. Nothing here allocates or throws.
#pragma once

#include <link.h>

#include <cstdint>

#include "core/fork.h"

namespace fastgemm {

// Calls `body` with each loaded module until it returns true. It must not call the loader.
template <class Body>
bool find_module(Body body) {
  const ForkDelay delay;
  return dl_iterate_phdr([](dl_phdr_info* module, std::size_t /*size*/,
                            void* data) { return (*static_cast<Body*>(data))(*module) ? 1 : 0; },
                         &body) != 0;
}

// A count that grows when a library is loaded or unloaded. Asking the loader takes its lock, so the
// answer may be up to `age` ticks old, and at that rate one thread asks for all.
std::uint64_t loader_changes(std::uint64_t age);

// The program or library that holds some code. For generated code it is that code's page.
struct Module {
  std::uintptr_t begin;
  std::uintptr_t end;
  const char* path = "";  // if it is a library; valid while that stays loaded
  bool is_program = false;
  // Of its path and what it links to. It tells a library from an earlier one at the same address.
  std::uint64_t fingerprint = 0;

  bool holds(const void* code) const {
    return reinterpret_cast<std::uintptr_t>(code) - begin < end - begin;
  }
};

Module module_at(const void* code);

}  // namespace fastgemm
