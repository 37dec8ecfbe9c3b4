// The calling thread's stack, which may be too small for the loader, the driver or a BLAS.
#pragma once

#include "core/function_ref.h"

namespace fastgemm {

// Whether the pointer lies in the frames of this function's callers.
bool on_own_stack(const void* pointer);

// Calls `body`, which must not throw, on this thread. If its stack is nearly used up, or is a
// coroutine's of unknown size, `body` gets one of ours.
void with_large_stack(FunctionRef<void> body) noexcept;

}  // namespace fastgemm
