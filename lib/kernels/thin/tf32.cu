#include "kernels/thin/mma_warp.cuh"

namespace fastgemm {

template <>
template <>
void Launchers<Family::mma>::run<Format::tf32, Style::thin>(const KernelSpec& spec,
                                                            const Queue& queue,
                                                            const GemmArgs& gemm_args) {
  launch_thin<Family::mma, Format::tf32, ThinMmaWarp>(spec, queue, gemm_args);
}

}  // namespace fastgemm
