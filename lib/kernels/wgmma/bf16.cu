#include "kernels/wgmma/wgmma_gemm.cuh"

namespace fastgemm {
template void Launchers<Family::wgmma>::run<Format::bf16, Style::tiled>(const KernelSpec&,
                                                                        const Queue&,
                                                                        const GemmArgs&);
}  // namespace fastgemm
