// Sends launches to the fibers. WMMA is not emulated, and the planner is told so.
#include "emulated/fibers.h"
#include "kernels/catalog.h"
#include "kernels/kernels.h"

#include <stdexcept>

namespace fastgemm {

void launch_kernel(KernelHandle& kernel, const Queue& queue, const Grid& grid, const void* args) {
  if (!queue.only_loads) emulation::run_grid(grid, [&] { kernel.call_on_cpu(args); });
}

template <Family kFamily>
template <Format kFormat, Style kStyle>
void Launchers<kFamily>::run(const KernelSpec& spec, const Queue& /*queue*/,
                             const GemmArgs& /*gemm_args*/) {
  throw std::logic_error(name_of(spec) + " is not emulated");
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FASTGEMM_NOT_EMULATED(family, format, style)                          \
  template void Launchers<Family::family>::run<Format::format, Style::style>( \
      const KernelSpec&, const Queue&, const GemmArgs&)
FASTGEMM_NOT_EMULATED(wmma, f16, tiled);
FASTGEMM_NOT_EMULATED(wmma, bf16, tiled);
FASTGEMM_NOT_EMULATED(wmma, tf32, tiled);

}  // namespace fastgemm
