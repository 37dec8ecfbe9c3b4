#include "plan/plan_cache.h"

#include <doctest/doctest.h>

#include <functional>
#include <random>
#include <tuple>

namespace fastgemm {
namespace {

const GpuProfile kGpus[] = {profile_of({"NVIDIA H100", 90, 132, 227 << 10, 1.98, 3350, true}),
                            profile_of({"NVIDIA A100", 80, 108, 163 << 10, 1.41, 1555})};
alignas(256) std::byte memory[2][256];

struct Question {
  Problem problem{.m = 2048,
                  .n = 2048,
                  .k = 2048,
                  .batch = 2,
                  .a = {memory[0], 2048, 1 << 22},
                  .b = {memory[1], 2048, 1 << 22},
                  .c = {memory[1], 2048, 1 << 22}};
  PlanRequest request;
  const GpuProfile* gpu = kGpus;
};

using Change = std::function<void(Question&)>;

Change to_type(Element type) {
  return [=](Question& x) { x.problem.a.type = x.problem.b.type = x.problem.c.type = type; };
}

// They are made in this order.
const std::vector<Change> kChanges{
    to_type(Element::f16),
    to_type(Element::c32),
    to_type(Element::f64),
    [](Question& x) { x.problem.c.type = sum_of(x.problem.c.type); },
    [](Question& x) { x.problem.m = 40; },
    [](Question& x) { x.problem.n = 16; },
    [](Question& x) { x.problem.k = 96; },
    [](Question& x) { x.problem.batch = 1; },
    [](Question& x) { x.problem.math = Math::tf32; },
    [](Question& x) { x.problem.alpha.im = is_complex(x.problem.a.type) ? 1 : 0; },
    [](Question& x) { x.problem.a.data = memory[0] + 4; },
    [](Question& x) { x.problem.a.batch_stride = 0; },
    [](Question& x) { x.problem.a.major = Major::mn; },
    [](Question& x) { x.problem.b.ld = 2056; },
    [](Question& x) { x.problem.b.ld += 1; },
    [](Question& x) { x.problem.c.ld = 2049; },
    [](Question& x) { x.problem.fusion.activation = Activation::relu; },
    [](Question& x) { x.problem.b = x.problem.a; },
    [](Question& x) {
      if (x.problem.batch == 1 && x.problem.m == x.problem.n && !is_complex(x.problem.a.type)) {
        x.problem.triangle = Triangle::lower;
        x.problem.m = x.problem.n = 4096;
      }
    },
    [](Question& x) { x.problem.m = x.problem.n = 4096; },
    [](Question& x) {
      x.problem.a.has_pointers = x.problem.b.has_pointers = x.problem.c.has_pointers = true;
    },
    [](Question& x) { x.request.filter = {"mma"}; },
    [](Question& x) { x.request.workspace_limit = std::size_t{4} << 20; },
    [](Question& x) { x.request.slices = 2; },
    [](Question& x) { x.request.must_beat_cublas = true; },
    [](Question& x) { x.gpu = &kGpus[1]; }};

auto outline_of(const std::optional<Plan>& plan) {
  const Plan known = plan.value_or(Plan{});
  return std::tuple(known.kernel, known.schemes[0].scheme, known.workspace_bytes,
                    known.microseconds);
}

// Each change must matter somewhere, or the key could lack it unnoticed.
TEST_CASE("a remembered plan is the one that the planner would make, whatever differs") {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  for (std::size_t tested = 0; tested < kChanges.size(); ++tested) {
    INFO("change ", tested);
    int mattered = 0;
    for (int trial = 0; trial < 300 && mattered < 5; ++trial) {
      std::array<Question, 2> pair;
      for (std::size_t change = 0; change < kChanges.size(); ++change) {
        if (change != tested && random() % 4 != 0) continue;
        if (change != tested) kChanges[change](pair[0]);
        kChanges[change](pair[1]);
      }
      const auto ask = [](const Question& x) {
        const auto fresh = outline_of(make_plan(x.problem, *x.gpu, x.request));
        REQUIRE(outline_of(cached_plan_if_any(x.problem, *x.gpu, x.request)) == fresh);
        return fresh;
      };
      mattered += ask(pair[0]) != ask(pair[1]) ? 1 : 0;
    }
    CHECK(mattered > 0);
  }
}

}  // namespace
}  // namespace fastgemm
