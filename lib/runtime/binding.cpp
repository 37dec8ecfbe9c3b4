// Nothing here takes a lock, which could deadlock against the loader's when a library's constructor
// calls BLAS. With the heap full, a thread's own spare serves the one call.
#include "runtime/binding.h"

#include <dlfcn.h>

#include <cerrno>
#include <new>

#include "runtime/settings.h"

namespace fastgemm {
namespace {

struct Known {
  Spelling spelling;
  Module caller;
  Binding binding;
  const Known* next;
};

std::atomic<const Known*> all_known{nullptr};  // a list that only grows

// Our failed look-ups are not the program's.
class QuietLookUp {
 public:
  QuietLookUp() = default;
  QuietLookUp(const QuietLookUp&) = delete;
  QuietLookUp& operator=(const QuietLookUp&) = delete;
  ~QuietLookUp() {
    dlerror();
    errno = saved_errno_;
  }

 private:
  int saved_errno_ = errno;
};

const char* requested_library() noexcept {
  try {
    return settings().host_blas.c_str();
  } catch (const std::bad_alloc&) {
    return "";
  }
}

const Binding& bind(Spelling spelling, const void* code) noexcept {
  const QuietLookUp quiet;
  const Module caller = module_at(code);
  auto* const known = new (std::nothrow) Known{spelling, caller, {spelling, caller}, all_known};
  if (known == nullptr) {
    thread_local std::optional<Binding> spare;
    return spare.emplace(spelling, caller);
  }
  while (!all_known.compare_exchange_weak(known->next, known)) {
  }
  return known->binding;
}

}  // namespace

Binding::Binding(Spelling spelling, const Module& caller)
    : spelling_(spelling),
      own_(library_bound_to(caller, spelling)),
      wide_(spelling == Spelling::plain ? own_ && own_->has_wide_integers()
                                        : spelling != Spelling::scipy) {}

const HostBlas& Binding::blas() const noexcept {
  const HostBlas* kept = blas_;
  if (kept != nullptr) return *kept;
  const QuietLookUp quiet;
  thread_local HostBlas spare;
  spare = HostBlas::choose(requested_library(), own_, spelling_);
  const auto* const chosen = new (std::nothrow) HostBlas(spare);
  if (chosen == nullptr) return spare;
  if (blas_.compare_exchange_strong(kept, chosen)) return *chosen;
  delete chosen;
  return *kept;
}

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
