// A stack with code running on it, which can be left and resumed.
#pragma once

#include <csetjmp>
#include <cstddef>
#include <span>

namespace fastgemm::emulation {

#ifdef __x86_64__
using Context = void*;
#else
using Context = std::jmp_buf;
#endif

// `body`, which must not return, starts at the first switch to the context.
void make_context(Context& context, std::span<std::byte> stack, void (*body)());

extern "C" void fastgemm_switch_context(Context& from, Context& to);

}  // namespace fastgemm::emulation
