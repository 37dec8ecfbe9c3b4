#include "plan/plan_cache.h"

#include <doctest/doctest.h>

#include <random>

namespace fastgemm {
namespace {

TEST_CASE("a remembered plan is the one that the planner would make") {
  static const CardProfile kCards[] = {
      profile_of({"NVIDIA H100", 90, 132, 227 << 10, 1.98, 3350, true}),
      profile_of({"NVIDIA A100", 80, 108, 163 << 10, 1.41, 1555})};
  alignas(256) static std::byte memory[8];
  std::mt19937 random(1);
  unsigned choices = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    choices ^= 1U << random() % 14;  // one change at a time, so that near misses are in the cache
    const auto pick = [&](int bit, auto first, auto second) {
      return (choices >> bit & 1U) == 0 ? first : second;
    };
    const Element type = pick(0, Element::f32, Element::f16);
    const Problem problem{
        pick(1, 2048, 40),
        pick(2, 2048, 16),
        pick(3, 2048, 96),
        2,
        pick(4, Math::fp32, Math::tf32),
        1,
        0,
        {memory + pick(5, 0, 4), 2048, pick(6, 0, 1 << 22), pick(7, Major::k, Major::mn), type},
        {memory, pick(8, 2048, pick(9, 2049, 2056)), 1 << 23, Major::k, type},
        {memory, pick(9, 2048, 2049), 1 << 23, type}};
    const PlanRequest request{{pick(10, std::optional<Family>(), std::optional(Family::mma))},
                              pick(11, kDefaultWorkspaceLimit, std::size_t{1} << 20),
                              pick(12, 0, 2)};
    const CardProfile& card = kCards[pick(13, 0, 1)];
    const Plan remembered = cached_plan(problem, card, request);
    const Plan fresh = require_plan(problem, card, request);
    REQUIRE(remembered.kernel == fresh.kernel);
    REQUIRE(remembered.workspace_bytes == fresh.workspace_bytes);
    REQUIRE(remembered.microseconds == fresh.microseconds);
  }
}

}  // namespace
}  // namespace fastgemm
