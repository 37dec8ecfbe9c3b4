// Chooses how to run a problem: of all the plans that the schemes propose, the one with the least
// modelled time.
//
// Planning is a pure function of the arguments, the settings and the GPU's kind, so it is tested
// without a GPU. Of the problem's addresses it reads only the alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/gpu_profile.h"
#include "plan/kernel_filter.h"
#include "plan/plan.h"

namespace fastgemm {

inline constexpr std::size_t kDefaultWorkspaceLimit = std::size_t{1} << 30;
inline constexpr std::size_t kDefaultWorkspaceLimitOfDoubles = std::size_t{4} << 30;

inline std::size_t default_cap_for(const Problem& problem) {
  return part_of(problem.a.type) == Element::f64 ? kDefaultWorkspaceLimitOfDoubles
                                                 : kDefaultWorkspaceLimit;
}

struct PlanRequest {
  KernelFilter filter{};  // ignored when no kernel that it admits can serve
  std::optional<std::size_t> workspace_limit{};
  std::int64_t slices = 0;        // 0 leaves the choice to the planner
  bool must_beat_cublas = false;  // clearly on most data, and on any data at least nearly
  std::uint8_t largest_leaf = 0;  // so that tests reach a routine's recursion with small sizes

  // By default, what is left of the cap beside the scratch memory that small calls share.
  std::size_t workspace_limit_for(const Problem& problem) const {
    return workspace_limit.value_or(default_cap_for(problem) - (std::size_t{32} << 20));
  }
};

// The problem must read its inputs. The planner declines a GPU before sm_75. No workspace limit
// makes it decline: SIMT kernels need none, and only a symm needs a few kilobytes. It also declines
// what it must, but cannot, run faster than cuBLAS.
std::optional<Plan> make_plan(const Problem& problem, const GpuProfile& gpu,
                              const PlanRequest& request);

// The same for a caller that has no other way to run the problem. Throws an Error instead.
Plan require_plan(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request);

// A plan that gives the same bits with a workspace of at most `bytes`, by smaller parts. If even
// its smallest parts need more, it has those.
Plan cut_to_fit(Plan plan, const Problem& problem, const GpuProfile& gpu, std::size_t bytes);

// The numbers of slices that the planner weighs for a kernel.
std::vector<std::int64_t> slice_counts(const KernelSpec& spec, const Problem& problem,
                                       const GpuProfile& gpu);

}  // namespace fastgemm
