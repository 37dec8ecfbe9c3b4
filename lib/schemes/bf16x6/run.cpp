#include "schemes/schemes.h"

namespace fastgemm::schemes::bf16x6 {

// The splitting is all inside the kernel, so the launches are the native ones.
void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  native::run(problem, plan, workspace, queue);
}

}  // namespace fastgemm::schemes::bf16x6
