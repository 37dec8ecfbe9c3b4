#include "kernels/repair/repair.cuh"

#include "kernels/wgmma/bf16x6.cuh"

namespace fastgemm {
template void launch_repair<Family::wgmma>(const Queue&, const GemmArgs&, const RepairSpace&);
}  // namespace fastgemm
