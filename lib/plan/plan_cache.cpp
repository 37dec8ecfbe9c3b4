#include "plan/plan_cache.h"

#include <array>

#include "core/per_thread.h"
#include "plan/cost_model.h"

namespace fastgemm {
namespace {

// Everything that make_plan looks at.
using Key = std::array<std::int64_t, 10>;

Key key_of(const Problem& problem, const CardProfile& card, const PlanRequest& request) {
  const auto operand = [&](const Operand& each) {
    return static_cast<int>(each.major) | (each.batch_stride == 0 ? 2 : 0) |
           (suits_async_copy(each) ? 4 : 0) | (on_cache_lines(each) ? 8 : 0);
  };
  const int family = request.filter.family ? 1 + static_cast<int>(*request.filter.family) : 0;
  std::int64_t flags = 0;
  for (const int field :
       {operand(problem.a), operand(problem.b), static_cast<int>(problem.a.type),
        static_cast<int>(problem.c.type), static_cast<int>(problem.math),
        suits_async_copy(problem.c) ? 1 : 0, on_cache_lines(problem.c) ? 1 : 0, family}) {
    flags = flags << 4 | field;
  }
  return {problem.m,
          problem.n,
          problem.k,
          problem.batch,
          flags,
          request.slices,
          static_cast<std::int64_t>(request.workspace_limit),
          reinterpret_cast<std::intptr_t>(request.filter.kernel),
          reinterpret_cast<std::intptr_t>(&card),
          card.info.sm};
}

struct Cache {
  static constexpr std::size_t kEntries = 16;
  std::array<Key, kEntries> keys{};  // no problem has m = 0
  std::array<Plan, kEntries> plans{};
  std::size_t oldest = 0;
};

constinit PerThread<Cache> caches;

}  // namespace

Plan cached_plan(const Problem& problem, const CardProfile& card, const PlanRequest& request) {
  Cache* const mine = caches.get();
  if (mine == nullptr) return require_plan(problem, card, request);
  Cache& cache = *mine;
  const Key key = key_of(problem, card, request);
  for (std::size_t i = 0; i < Cache::kEntries; ++i) {
    if (cache.keys[i][0] == key[0] && cache.keys[i] == key) return cache.plans[i];
  }
  const Plan plan = require_plan(problem, card, request);
  cache.keys[cache.oldest] = key;
  cache.plans[cache.oldest] = plan;
  cache.oldest = (cache.oldest + 1) % Cache::kEntries;
  return plan;
}

}  // namespace fastgemm
