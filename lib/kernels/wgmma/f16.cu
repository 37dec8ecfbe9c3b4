#include "kernels/wgmma/wgmma_gemm.cuh"

template void fastgemm::Launchers<fastgemm::Family::wgmma>::run<fastgemm::Format::f16>(
    const KernelSpec&, const Queue&, const GemmArgs&);
