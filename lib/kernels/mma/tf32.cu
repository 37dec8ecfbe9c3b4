#include "kernels/mma/mma_gemm.cuh"

template void fastgemm::Launchers<fastgemm::Family::mma>::run<fastgemm::Format::tf32>(
    const KernelSpec&, const Queue&, const GemmArgs&);
