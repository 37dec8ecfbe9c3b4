#include "plan/plan_cache.h"

#include <array>
#include <bit>

#include "core/per_thread.h"
#include "plan/cost_model.h"

namespace fastgemm {
namespace {

// Everything that make_plan looks at.
using Key = std::array<std::int64_t, 10>;

Key key_of(const Problem& problem, const CardProfile& card, const PlanRequest& request) {
  const auto alignment = [](const auto& matrix) {
    return int{lines_aligned(matrix, 4)} + int{suits_async_copy(matrix)} +
           int{lines_aligned(matrix, 32)} * 4 + int{on_cache_lines(matrix)} * 8;
  };
  const auto operand = [&](const Operand& each) {
    return alignment(each) * 4 + (each.batch_stride == 0 ? 2 : 0) + static_cast<int>(each.major);
  };
  const int family = request.filter.family ? 1 + static_cast<int>(*request.filter.family) : 0;
  std::int64_t flags = 0;
  for (const int field :
       {operand(problem.a), operand(problem.b), static_cast<int>(problem.a.type),
        static_cast<int>(problem.c.type), static_cast<int>(problem.math), alignment(problem.c),
        family,
        static_cast<int>(problem.triangle) * 2 + int{problem.alpha.im == 0 && problem.beta.im == 0},
        int{problem.c.has_pointers} * 2 + int{problem.fusion.any()},
        int{request.must_beat_cublas}}) {
    flags = flags << 6 | field;
  }
  return {problem.m,
          problem.n,
          problem.k,
          problem.batch,
          flags,
          request.slices,
          static_cast<std::int64_t>(request.workspace_limit_for(problem)),
          reinterpret_cast<std::intptr_t>(request.filter.kernel),
          reinterpret_cast<std::intptr_t>(&card),
          card.info.sm};
}

// A few places for each key. A training step may have a hundred shapes.
struct Set {
  static constexpr std::size_t kEntries = 4;
  std::array<Key, kEntries> keys{};  // no problem has m = 0
  std::array<std::optional<Plan>, kEntries> plans{};
  std::size_t oldest = 0;
};
using Cache = std::array<Set, 128>;

constinit PerThread<Cache> caches;

}  // namespace

std::optional<Plan> cached_plan_if_any(const Problem& problem, const CardProfile& card,
                                       const PlanRequest& request) {
  Cache* const cache = caches.get();
  if (cache == nullptr) return make_plan(problem, card, request);
  const Key key = key_of(problem, card, request);
  std::uint64_t hash = 0;
  for (const std::int64_t part : key)
    hash = std::rotl((hash ^ static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15, 23);
  Set& set = (*cache)[hash % cache->size()];
  for (std::size_t i = 0; i < Set::kEntries; ++i) {
    if (set.keys[i] == key) return set.plans[i];
  }
  const std::optional<Plan> plan = make_plan(problem, card, request);
  set.keys[set.oldest] = key;
  set.plans[set.oldest] = plan;
  set.oldest = (set.oldest + 1) % Set::kEntries;
  return plan;
}

Plan cached_plan(const Problem& problem, const CardProfile& card, const PlanRequest& request) {
  const std::optional<Plan> plan = cached_plan_if_any(problem, card, request);
  return plan ? *plan : require_plan(problem, card, request);  // which says why there is none
}

}  // namespace fastgemm
