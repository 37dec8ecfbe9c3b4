#include "kernels/wmma/wmma_gemm.cuh"

namespace fastgemm {
template void Launchers<Family::wmma>::run<Format::tf32, Style::tiled>(const KernelSpec&,
                                                                       const Queue&,
                                                                       const GemmArgs&);
}  // namespace fastgemm
