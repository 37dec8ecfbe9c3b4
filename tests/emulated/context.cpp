#undef _FORTIFY_SOURCE  // it forbids jumps between stacks
#include "emulated/context.h"

#include <ucontext.h>

#include <algorithm>

namespace fastgemm::emulation {

#ifdef __x86_64__

// The lanes of a warp mostly switch at the same place. Unlike _longjmp, this keeps calls and
// returns paired, so that the CPU predicts them.
asm(R"(
  .pushsection .text
  .globl fastgemm_switch_context
  .type fastgemm_switch_context, @function
fastgemm_switch_context:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov %rsp, (%rdi)
  mov (%rsi), %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .popsection
)");

// From the bottom up: six registers, where to return, and a null return address for `body`.
void make_context(Context& context, std::span<std::byte> stack, void (*body)()) {
  void** const frame = reinterpret_cast<void**>(stack.data() + stack.size()) - 8;
  std::fill_n(frame, 8, nullptr);
  frame[6] = reinterpret_cast<void*>(body);
  context = static_cast<void*>(frame);
}

#else

// swapcontext makes a system call, so ucontext only starts a stack.
[[gnu::noinline]] void fastgemm_switch_context(Context& from, Context& to) {
  if (_setjmp(from) == 0) _longjmp(to, 1);
}

void make_context(Context& context, std::span<std::byte> stack, void (*body)()) {
  static struct {
    ucontext_t start;
    Context maker;
    Context* made;
    void (*body)();
  } next;
  next.made = &context;
  next.body = body;
  getcontext(&next.start);
  next.start.uc_stack = {stack.data(), 0, stack.size()};
  void (*const enter)() = [] {
    void (*const mine)() = next.body;
    fastgemm_switch_context(*next.made, next.maker);
    mine();
  };
  makecontext(&next.start, enter, 0);
  if (_setjmp(next.maker) == 0) setcontext(&next.start);
}

#endif

}  // namespace fastgemm::emulation
