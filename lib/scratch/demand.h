// How much scratch memory a plan can use, and how little it can do with. Its bits are the same
// with any of these amounts.
#pragma once

#include "plan/scheme.h"

namespace fastgemm {

// Of a nearly full GPU, scratch memory leaves this much to the program, for its graphs and kernels.
inline constexpr std::size_t kLeftToProgram = std::size_t{32} << 20;

constexpr std::size_t minus(std::size_t total, std::size_t used) {
  return total - std::min(total, used);
}

struct Demand {
  const Problem& problem;
  const Plan& plan;
  const GpuProfile& gpu;

  std::size_t wanted() const { return plan.workspace_bytes; }
  std::size_t least() const { return cut_to_fit(plan, problem, gpu, 0).workspace_bytes; }

  // The least with which it takes at most `slowdown` times as long.
  std::size_t within(double slowdown) const {
    for (Plan enough = plan;;) {
      const Plan cut = cut_to_fit(enough, problem, gpu, enough.workspace_bytes / 4 * 3);
      if (cut.workspace_bytes == enough.workspace_bytes ||
          cut.scheme().estimate(problem, cut, gpu).microseconds > slowdown * plan.microseconds) {
        return enough.workspace_bytes;
      }
      enough = cut;
    }
  }
};

}  // namespace fastgemm
