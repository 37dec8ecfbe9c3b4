// Sends launches to the fibers. WMMA and wgmma are not emulated, and the planner is told so.
#include "emulated/fibers.h"
#include "kernels/kernels.h"

#include <stdexcept>

namespace fastgemm {

void launch_kernel(KernelHandle& kernel, const Queue& /*queue*/, const Grid& grid,
                   const void* args) {
  emulation::run_grid(grid, [&] { kernel.call_on_cpu(args); });
}

template <Family kFamily>
template <Format kFormat>
void Launchers<kFamily>::run(const KernelSpec& spec, const Queue& /*queue*/,
                             const GemmArgs& /*args*/) {
  throw std::logic_error(name_of(spec) + " is not emulated");
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FASTGEMM_NOT_EMULATED(family, format)                                                   \
  template void Launchers<Family::family>::run<Format::format>(const KernelSpec&, const Queue&, \
                                                               const GemmArgs&)
FASTGEMM_NOT_EMULATED(wmma, f16);
FASTGEMM_NOT_EMULATED(wmma, bf16);
FASTGEMM_NOT_EMULATED(wmma, tf32);
FASTGEMM_NOT_EMULATED(wgmma, f16);
FASTGEMM_NOT_EMULATED(wgmma, bf16);
FASTGEMM_NOT_EMULATED(wgmma, tf32);
FASTGEMM_NOT_EMULATED(wgmma, split);

}  // namespace fastgemm
