#include "kernels/simt/simt_gemm.cuh"

template void fastgemm::Launchers<fastgemm::Family::simt>::run<fastgemm::Format::f16>(
    const KernelSpec&, const Queue&, const GemmArgs&);
