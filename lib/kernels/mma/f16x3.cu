#include "kernels/mma/mma_gemm.cuh"

namespace fastgemm {
template void Launchers<Family::mma>::run<Format::f16x3, Style::tiled>(const KernelSpec&,
                                                                       const Queue&,
                                                                       const GemmArgs&);
}  // namespace fastgemm
