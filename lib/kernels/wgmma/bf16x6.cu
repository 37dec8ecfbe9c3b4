#include "kernels/wgmma/bf16x6.cuh"

#include "kernels/bf16x6/gemm.cuh"

namespace fastgemm {

template <>
template <>
void Launchers<Family::wgmma>::run<Format::bf16x6, Style::tiled>(const KernelSpec& /*spec*/,
                                                                 const Queue& queue,
                                                                 const GemmArgs& gemm_args) {
  bf16x6::launch_gemm<Family::wgmma>(queue, gemm_args);
}

}  // namespace fastgemm
