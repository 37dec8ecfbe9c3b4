#include "kernels/thin/mma_warp.cuh"

namespace fastgemm {

template <>
template <>
void Launchers<Family::mma>::run<Format::f16, Style::thin>(const KernelSpec& spec,
                                                           const Queue& queue,
                                                           const GemmArgs& gemm_args) {
  launch_thin<Family::mma, Format::f16, ThinMmaWarp>(spec, queue, gemm_args);
}

}  // namespace fastgemm
