#include "plan/offered_plan.h"

#include <bit>

#include "core/call.h"
#include "core/integer.h"
#include "plan/cublas_model.h"
#include "plan/plan_cache.h"

namespace fastgemm {

std::optional<Plan> plan_for_offer(const Problem& problem, const GpuProfile& gpu,
                                   const PlanRequest& request) {
  // Beside a longer call, planning it is no delay.
  constexpr double kLongCallMicroseconds = 60;
  if (request.must_beat_cublas && cublas_microseconds(problem, gpu) < kLongCallMicroseconds) {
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
