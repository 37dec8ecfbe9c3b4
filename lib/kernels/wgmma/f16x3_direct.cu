#include "kernels/wgmma/wgmma_gemm.cuh"

namespace fastgemm {
template void Launchers<Family::wgmma>::run<Format::f16x3, Style::direct>(const KernelSpec&,
                                                                          const Queue&,
                                                                          const GemmArgs&);
}  // namespace fastgemm
