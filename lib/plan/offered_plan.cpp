#include "plan/offered_plan.h"

#include <bit>

#include "core/call.h"
#include "core/integer.h"
#include "plan/plan_cache.h"

namespace fastgemm {

std::optional<Plan> plan_for_offer(const Problem& problem, const GpuProfile& gpu,
                                   const PlanRequest& request) {
  if (request.must_beat_cublas) {
    Problem larger = problem;
    for (std::int64_t* size : {&larger.m, &larger.n, &larger.k, &larger.batch}) {
      const std::uint64_t step = std::bit_floor(static_cast<std::uint64_t>(*size) / 8 | 1);
      *size = std::min(round_up(*size, step), kMaxSize);
    }
    if (!cached_plan_if_any(larger, gpu, request)) return std::nullopt;
  }
  return cached_plan_if_any(problem, gpu, request);
}

}  // namespace fastgemm
