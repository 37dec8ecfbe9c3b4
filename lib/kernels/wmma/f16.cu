#include "kernels/wmma/wmma_gemm.cuh"

namespace fastgemm {
template void Launchers<Family::wmma>::run<Format::f16, Style::tiled>(const KernelSpec&,
                                                                      const Queue&,
                                                                      const GemmArgs&);
}  // namespace fastgemm
