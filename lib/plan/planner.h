// Chooses how to run a problem. A pure function: it looks at the problem's addresses only for their
// alignment, so any card can be tested without one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plan/catalog.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace fastgemm {

inline constexpr std::size_t kDefaultWorkspaceLimit = std::size_t{1} << 30;

struct PlanRequest {
  KernelFilter filter;  // ignored when no kernel that it admits can serve
  std::size_t workspace_limit = kDefaultWorkspaceLimit;
  std::int64_t slices = 0;  // 0 leaves the choice to the planner
};

// The problem must read its inputs. There is a plan for every card from sm_75 on, whatever the
// workspace limit, since the SIMT kernels need none.
Plan make_plan(const Problem& problem, const DeviceInfo& device, const PlanRequest& request);

// The numbers of slices that the planner weighs for a kernel.
std::vector<std::int64_t> slice_counts(const KernelSpec& spec, const Problem& problem,
                                       const DeviceInfo& device);

}  // namespace fastgemm
