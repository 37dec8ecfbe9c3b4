#include "runtime/caller_blas.h"

#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <new>

#include "runtime/runtime.h"

namespace fastgemm {
namespace {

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
    return runtime().settings().host_blas.c_str();
  } catch (const std::bad_alloc&) {
    return "";
  }
}

// By spelling. They serve while the heap is full.
constinit const std::array kUnknownCallers{
    CallerBlas(Spelling::plain), CallerBlas(Spelling::suffixed), CallerBlas(Spelling::numpy),
    CallerBlas(Spelling::scipy)};

}  // namespace

CallerBlas::CallerBlas(Spelling spelling, const Module& caller) : CallerBlas(spelling) {
  own_ = library_bound_to(caller, spelling);
  if (spelling == Spelling::plain && own_) wide_ = own_->has_wide_integers();
}

HostBlas CallerBlas::host_blas() const noexcept {
  if (state_ == State::ready) return host_blas_;
  const QuietLookUp quiet;
  const HostBlas chosen = HostBlas::choose(requested_library(), own_, spelling_);
  State expected = State::empty;
  if (state_.compare_exchange_strong(expected, State::being_written)) {
    host_blas_ = chosen;
    state_ = State::ready;
  }
  return chosen;
}

struct CallerBlasTable::Entry {
  Spelling spelling;
  Module caller;
  CallerBlas blas;
  Entry* next;
};

const CallerBlas& CallerBlasTable::find(Spelling spelling, const void* code) noexcept {
  for (const Entry* entry = first_; entry != nullptr; entry = entry->next) {
    if (entry->spelling == spelling && entry->caller.holds(code)) return entry->blas;
  }
  return find_or_add(spelling, code);
}

const CallerBlas& CallerBlasTable::find_or_add(Spelling spelling, const void* code) noexcept {
  const QuietLookUp quiet;
  const Module caller = module_at(code);
  auto* const entry = new (std::nothrow) Entry{spelling, caller, {spelling, caller}, first_};
  if (entry == nullptr) return kUnknownCallers[static_cast<std::size_t>(spelling)];
  while (!first_.compare_exchange_weak(entry->next, entry)) {
  }
  return entry->blas;
}

const CallerBlas& caller_blas(Spelling spelling, const void* code) noexcept {
  return runtime().callers().find(spelling, code);
}

const CallerBlas& native_caller_blas() noexcept { return caller_blas(Spelling::plain, nullptr); }

}  // namespace fastgemm
