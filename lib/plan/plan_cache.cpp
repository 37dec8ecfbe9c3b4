#include "plan/plan_cache.h"

#include <array>
#include <bit>
#include <memory>

#include "core/per_thread.h"
#include "core/symmetry.h"

namespace fastgemm {
namespace {

// Everything that make_plan looks at. The small fields take a byte each.
struct Fields {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t batch;
  std::int64_t slices;
  std::size_t workspace_limit;
  const void* filter;
  const GpuProfile* gpu;
  std::array<std::uint8_t, 24> small;
};
using Key = std::array<std::uint64_t, sizeof(Fields) / sizeof(std::uint64_t)>;

template <class... Values>
std::array<std::uint8_t, 24> as_bytes(Values... values) {
  return {static_cast<std::uint8_t>(values)...};
}

Key key_of(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request) {
  const auto storage = [](const auto& matrix) {
    return int{lines_aligned(matrix, 4)} | int{suits_async_copy(matrix)} << 1 |
           int{lines_aligned(matrix, 32)} << 2 | int{on_cache_lines(matrix)} << 3 |
           int{matrix.has_pointers} << 4 | int{matrix.batch_stride == 0} << 5;
  };
  const Operand& a = problem.a;
  const Operand& b = problem.b;
  const Structure& structure = problem.structure;
  return std::bit_cast<Key>(Fields{
      problem.m, problem.n, problem.k, problem.batch, request.slices,
      request.workspace_limit_for(problem), std::to_address(request.filter.name.begin()), &gpu,
      as_bytes(storage(a), storage(b), storage(problem.c), a.major, b.major, a.type, problem.c.type,
               problem.math, problem.triangle, problem.alpha.im == 0 && problem.beta.im == 0,
               problem.fusion.any(), request.filter.name.size(), structure.operation,
               structure.is_hermitian, structure.is_b, structure.stored, request.largest_leaf,
               problem.alpha == 0, symmetry_of(problem), problem.beta == 0,
               request.must_beat_cublas, gpu.info.sm)});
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

std::optional<Plan> cached_plan_if_any(const Problem& problem, const GpuProfile& gpu,
                                       const PlanRequest& request) {
  Cache* const cache = caches.get();
  if (cache == nullptr) return make_plan(problem, gpu, request);
  const Key key = key_of(problem, gpu, request);
  std::uint64_t hash = 0;
  for (const std::uint64_t part : key) hash = std::rotl((hash ^ part) * 0x9e3779b97f4a7c15, 23);
  Set& set = (*cache)[hash % cache->size()];
  for (std::size_t i = 0; i < Set::kEntries; ++i) {
    if (set.keys[i] == key) return set.plans[i];
  }
  const std::optional<Plan> plan = make_plan(problem, gpu, request);
  set.keys[set.oldest] = key;
  set.plans[set.oldest] = plan;
  set.oldest = (set.oldest + 1) % Set::kEntries;
  return plan;
}

Plan cached_plan(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request) {
  const std::optional<Plan> plan = cached_plan_if_any(problem, gpu, request);
  return plan ? *plan : require_plan(problem, gpu, request);  // which says why there is none
}

}  // namespace fastgemm
