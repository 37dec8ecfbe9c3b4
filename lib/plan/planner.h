// Chooses how to run a problem: the kernel, its slices of k and its pre-passes, by modelled time.
//
// A plan keeps to its workspace limit and to the accuracy of the math mode. Planning is a pure
// function that reads only the alignment of the problem's addresses, so it is tested without a
// card.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/card_profile.h"
#include "plan/kernel_filter.h"
#include "plan/plan.h"

namespace fastgemm {

inline constexpr std::size_t kDefaultWorkspaceLimit = std::size_t{1} << 30;

struct PlanRequest {
  KernelFilter filter;  // ignored when no kernel that it admits can serve
  std::size_t workspace_limit = kDefaultWorkspaceLimit;
  std::int64_t slices = 0;        // 0 leaves the choice to the planner
  bool must_beat_cublas = false;  // clearly on most data, and on any data at least nearly
};

// The problem must read its inputs. The planner declines a card before sm_75. No workspace limit
// makes it decline: SIMT kernels need none. It also declines what it must, but cannot, run faster
// than cuBLAS.
std::optional<Plan> make_plan(const Problem& problem, const CardProfile& card,
                              const PlanRequest& request);

// The same for a caller that has no other way to run the problem. Throws an Error instead.
Plan require_plan(const Problem& problem, const CardProfile& card, const PlanRequest& request);

// The numbers of slices that the planner weighs for a kernel.
std::vector<std::int64_t> slice_counts(const KernelSpec& spec, const Problem& problem,
                                       const DeviceInfo& device);

}  // namespace fastgemm
