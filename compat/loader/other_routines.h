// The heavy routines of BLAS, LAPACK, cuBLAS, cuSOLVER and cuDNN that fastgemm does not take. A
// summary counts and times them too, since they are often why a program gains little.
#pragma once

#include "core/image.h"

namespace fastgemm {

// Counting takes about 0.5 us, which shows beside the smallest calls on the CPU.
enum class Counted : bool { on_gpu, all };

// An address that counts a call and makes it, for the module to use in place of what the slot
// holds. Null if the slot is not for such a routine.
void* counter_for(const Image& module, const Slot& slot, Counted counted);

}  // namespace fastgemm
