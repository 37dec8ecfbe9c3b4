// For a kernel that takes whole multiprocessors, and nearly always ends at once.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

// Lets the next kernel's blocks start as this one's end, without the delay of a launch. They still
// wait for all of this kernel, and so for those before it; see wait_for_earlier_kernels.
FASTGEMM_DEVICE void let_next_kernel_queue() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace fastgemm::ptx
