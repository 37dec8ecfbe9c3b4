#include "core/stack.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdint>

#include "core/per_thread.h"
#include "core/scopes.h"

#ifdef __x86_64__
// swapcontext would make two system calls, which cost more than a small product.
extern "C" void fastgemm_call_on_stack(const void* argument, void (*function)(const void*),
                                       void* top);
asm(R"(
  .pushsection .text
  .type fastgemm_call_on_stack, @function
fastgemm_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .popsection
)");
#else
static void fastgemm_call_on_stack(const void* argument, void (*function)(const void*), void*) {
  function(argument);
}
#endif

namespace fastgemm {
namespace {

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

Range thread_stack() {
  thread_local Range known;
  if (known.end != 0) return known;
  const CallScope scope;  // for the main thread, this reads a file
  known = {1, 1};
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return known;
  void* start = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &start, &bytes);
  pthread_attr_destroy(&attributes);
  const auto begin = reinterpret_cast<std::uintptr_t>(start);
  return known = {begin, begin + bytes};
}

// Only the pages that are touched take memory.
struct SpareStack {
  static constexpr std::size_t kBytes = std::size_t{4} << 20;
  static constexpr std::size_t kGuardBytes = std::size_t{64} << 10;

  SpareStack() {
    if (memory == MAP_FAILED) throw std::bad_alloc();
    mprotect(memory, kGuardBytes, PROT_NONE);
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() { munmap(memory, kBytes); }

  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  bool in_use = false;
};

constinit PerThread<SpareStack> spare_stacks;

}  // namespace

bool on_own_stack(const void* pointer) {
  // Only above this frame: an unlimited stack's range takes in what is mapped below it later.
  const Range stack = thread_stack();
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return frame >= stack.begin && address >= frame && address < stack.end;
}

void with_large_stack(FunctionRef<void> body) noexcept {
  constexpr std::size_t kEnoughBytes = std::size_t{512} << 10;
  const Range stack = thread_stack();
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (frame >= stack.begin + kEnoughBytes && frame < stack.end) return body();
  SpareStack* const spare = spare_stacks.get();
  if (spare == nullptr || spare->in_use) return body();
  spare->in_use = true;
  fastgemm_call_on_stack(
      &body, [](const void* erased) { (*static_cast<const FunctionRef<void>*>(erased))(); },
      static_cast<std::byte*>(spare->memory) + SpareStack::kBytes);
  spare->in_use = false;
}

}  // namespace fastgemm
