#include "plan/offered_plan.h"

#include <doctest/doctest.h>

#include <cmath>
#include <ctime>
#include <random>

#include "plan/cublas_model.h"

namespace fastgemm {
namespace {

const GpuProfile kHopper = profile_of({"NVIDIA H100", 90, 132, 227 << 10, 1.98, 3350, true});
const PlanRequest kRequest{.must_beat_cublas = true};

Problem dense(std::int64_t m, std::int64_t n, std::int64_t k, Element type) {
  alignas(256) static std::byte address[2][256];  // the planner never follows them
  return {.m = m,
          .n = n,
          .k = k,
          .a = {address[0], k, 0, Major::k, type},
          .b = {address[1], n, 0, Major::mn, type},
          .c = {address[1], n, 0, type}};
}

TEST_CASE("shapes that keep changing are declined in a fraction of the time that a plan takes") {
  const auto cpu_time_of = [](const auto& plan, const PlanRequest& request) {
    const std::clock_t start = std::clock();
    int served = 0;
    for (std::int64_t m = 2048; m < 4096; ++m)
      served += plan(dense(m, 256, 256, Element::f32), kHopper, request) ? 1 : 0;
    CHECK(served == (request.must_beat_cublas ? 0 : 2048));
    return std::clock() - start;
  };
  CHECK(10 * cpu_time_of(plan_for_offer, kRequest) < cpu_time_of(make_plan, {}));
}

TEST_CASE("rounding a shape seldom declines one that gains") {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  const auto size = [&] {
    return static_cast<std::int64_t>(std::exp2(4 + random() % 1000 / 100.0));
  };
  int gaining = 0;
  int missed = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const Element type = std::array{Element::f32, Element::bf16, Element::c32}[random() % 3];
    const Problem problem = dense(size(), size(), size(), type);
    if (plainly_suits_cublas(problem) || !make_plan(problem, kHopper, kRequest)) continue;
    ++gaining;
    missed += plan_for_offer(problem, kHopper, kRequest) ? 0 : 1;
  }
  INFO(missed, " of ", gaining);
  CHECK(gaining > 500);
  CHECK(missed * 100 < gaining);
}

}  // namespace
}  // namespace fastgemm
