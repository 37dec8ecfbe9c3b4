#include "runtime/binding.h"

#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <new>

#include "runtime/settings.h"

namespace fastgemm {
namespace {

struct Known {
  Spelling spelling{};
  Module caller{};
  Binding binding;
  const Known* next = nullptr;
};

// A list that only grows, so it needs no lock. A lock could deadlock against the loader's, when a
// library's constructor calls BLAS.
std::atomic<const Known*> all_known{nullptr};

const char* requested_library() noexcept {
  try {
    return settings().host_blas.c_str();
  } catch (const std::bad_alloc&) {
    return "";
  }
}

const Binding& bind(Spelling spelling, const void* code) noexcept {
  const int saved_errno = errno;
  const Module caller = module_at(code);
  const std::optional<BlasLibrary> own = library_bound_to(caller, spelling);
  const bool wide =
      spelling == Spelling::plain ? own && own->has_wide_integers() : spelling != Spelling::scipy;
  thread_local Binding found;
  found = {HostBlas::choose(requested_library(), own, spelling), wide};
  dlerror();  // NOLINT(concurrency-mt-unsafe): our failed look-ups are not the program's
  auto* const known = new (std::nothrow) Known{spelling, caller, found, all_known};
  errno = saved_errno;
  if (known == nullptr) return found;
  while (!all_known.compare_exchange_weak(known->next, known)) {
  }
  return known->binding;
}

}  // namespace

const Binding& binding_for(Spelling spelling, const void* caller) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  for (const Known* known = all_known; known != nullptr; known = known->next) {
    if (known->spelling == spelling && address >= known->caller.begin &&
        address < known->caller.end) {
      return known->binding;
    }
  }
  return bind(spelling, caller);
}

const Binding& native_binding() noexcept { return binding_for(Spelling::plain, nullptr); }

}  // namespace fastgemm
