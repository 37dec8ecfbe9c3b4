#include "kernels/wmma/wmma_gemm.cuh"

template void fastgemm::Launchers<fastgemm::Family::wmma>::run<fastgemm::Format::bf16>(
    const KernelSpec&, const Queue&, const GemmArgs&);
