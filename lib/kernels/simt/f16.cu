#include "kernels/simt/simt_gemm.cuh"

namespace fastgemm {
template void Launchers<Family::simt>::run<Format::f16, Style::tiled>(const KernelSpec&,
                                                                      const Queue&,
                                                                      const GemmArgs&);
}  // namespace fastgemm
