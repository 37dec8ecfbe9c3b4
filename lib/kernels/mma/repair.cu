#include "kernels/repair/repair.cuh"

#include "kernels/mma/bf16x6.cuh"

namespace fastgemm {
template void launch_repair<Family::mma>(const Queue&, const GemmArgs&, const RepairSpace&);
}  // namespace fastgemm
