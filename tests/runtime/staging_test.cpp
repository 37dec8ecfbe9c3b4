#include <doctest/doctest.h>

#include <random>

#include "core/error.h"
#include "core/integer.h"
#include "cuda/scratch_api.h"
#include "runtime/exact_product.h"
#include "runtime/fake_device.h"
#include "staging/pipeline.h"

namespace fastgemm::testing {
namespace {

using Kind = FakeDevice::Kind;
constexpr std::size_t kKiB = 1024;

struct Rig {
  explicit Rig(const StagingLimits& limits) : buffers(device, limits) {}

  void run(const ExactProduct& product, OnHost on_host = {true, true, true}) {
    StagedCall(product.problem(), on_host).run(buffers, {});
    CHECK(product.is_right());
    CHECK(device.idle());
    CHECK(device.counts.misuses == 0);
  }

  FakeDevice device;
  StagingBuffers buffers;
};

TEST_CASE("staging is right for any shape, layout, memory, limit and timing") {
  for (unsigned seed = 1; seed <= 400; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](unsigned end) { return static_cast<std::int64_t>(random() % end); };
    Recipe recipe{1 + below(130), 1 + below(130), 1 + below(40)};
    if (below(8) == 0) recipe = {1 + below(3), 1 + below(3), 1000 + below(400)};  // long lines
    if (below(8) == 0) recipe = {1 + below(3), 1000 + below(2000), 1 + below(3)};
    if (below(8) == 0) recipe = {1 + below(40), 1 + below(40), 300 + below(400)};  // k is cut
    recipe.beta = static_cast<float>(below(3));
    recipe.a = static_cast<Major>(below(2));
    recipe.b = static_cast<Major>(below(2));
    recipe.gap = 3 * below(2);
    if (below(4) == 0) {
      recipe.n = recipe.m;
      recipe.triangle = below(2) == 0 ? Triangle::lower : Triangle::upper;
      recipe.input = recipe.output = below(2) == 0 ? Element::f32 : Element::f64;
    } else {
      recipe.batch = below(3) == 0 ? 2 + below(4) : 1;
      recipe.shared_b = below(2) == 0;
      recipe.input = static_cast<Element>(below(kElements.size()));
      recipe.output = below(2) == 0 ? recipe.input : sum_of(recipe.input);
    }
    const StagingLimits limits{8 * kKiB << below(4),
                               (recipe.k > 40 ? 12 : 6) * kKiB * std::max(4, size_of(recipe.input))
                                   << below(4),
                               static_cast<int>(1 + below(4))};
    Rig rig(limits);
    rig.device.controls.eager_streams = seed % 8;
    ExactProduct product(recipe);
    const auto place = [&](ExactProduct::Matrix matrix) {
      const std::int64_t choice = below(5);
      if (choice < 2) product.place(matrix, rig.device, static_cast<Kind>(choice));
      return choice != static_cast<int>(Kind::device);
    };
    OnHost on_host{place(ExactProduct::kA), place(ExactProduct::kB), place(ExactProduct::kC)};
    if (recipe.triangle != Triangle::none) on_host.b = on_host.a;

    rig.run(product, on_host);
    CHECK(rig.device.counts.peak_device_bytes <= limits.device_bytes);
    CHECK(rig.device.counts.pinned_bytes <= limits.pinned_bytes);
  }
}

TEST_CASE("each input crosses the link once while the smaller one fits") {
  for (const auto& [m, n] : {std::pair{1024, 128}, std::pair{128, 1024}}) {
    Rig rig({.device_bytes = 64 * kKiB, .threads = 2});
    rig.run(ExactProduct({.m = m, .n = n, .k = 32, .beta = 0}));
    CHECK(rig.device.counts.kernels > 8);
    CHECK(rig.device.counts.bytes_up == (m + n) * 32 * sizeof(float));
    CHECK(rig.device.counts.bytes_down == m * n * sizeof(float));
  }
}

TEST_CASE("a long k is cut, so that each input still crosses the link once") {
  for (const Element type : kElements) {
    Rig rig({.device_bytes = 64 * kKiB * size_of(sum_of(type)), .threads = 2});
    rig.run(ExactProduct(
        {.m = 32, .n = 32, .k = 8192, .beta = 0, .alpha = 0x1p-4F, .input = type, .output = type}));
    CHECK(rig.device.counts.kernels > 8);
    CHECK(rig.device.counts.bytes_up == 64 * 8192 * size_of(type));
    CHECK(rig.device.counts.bytes_down == 32 * 32 * size_of(type));
  }
}

TEST_CASE("the workspace counts towards the cap") {
  Rig rig({.device_bytes = 600 * kKiB});
  const ExactProduct product({.m = 256, .n = 256, .k = 128});
  const PlanRequest split{.filter = *parse_kernel_filter("mma_f16x3_128x128x32")};
  const Schedule schedule = *make_schedule(product.problem(), {true, true, true},
                                           rig.device.profile(), split, 600 * kKiB);
  CHECK(schedule.workspace_bytes > 0);
  CHECK(StagedCall(product.problem(), {true, true, true}).run(rig.buffers, split).kernel ==
        find_kernel(split.filter.name));
  CHECK(product.is_right());
  CHECK(rig.device.counts.peak_device_bytes <= 600 * kKiB);
}

TEST_CASE("the cap leaves room for the driver's granules, and for the threads' stacks") {
  constexpr std::size_t kMiB = kKiB * kKiB;
  constexpr std::size_t kStacks = 30 * kMiB;  // as measured on Hopper
  for (const std::size_t cap : {64 * kMiB, 100 * kMiB, 250 * kMiB, 256 * kMiB}) {
    Rig rig({.device_bytes = cap});
    for (std::int64_t side = 2000; side < 17000; side += side / 3) {
      Problem problem{.m = side, .n = side, .k = side};
      problem.a.ld = problem.b.ld = problem.c.ld = side;
      const Stream stream = rig.buffers.resources().compute;
      const Schedule schedule = rig.buffers.reserve(problem, {true, true, true}, {}, stream);
      CHECK(round_up(schedule.arena_bytes, kPoolGranule) + kStacks <= cap);
    }
    CHECK(round_up(rig.device.counts.peak_device_bytes, kPoolGranule) + kStacks <= cap);
  }
}

TEST_CASE("a triangle uploads A once and computes only its own blocks") {
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    Rig rig({.device_bytes = 64 * kKiB});
    rig.run(ExactProduct({.m = 256, .n = 256, .k = 8, .beta = 0, .triangle = triangle}));
    CHECK(rig.device.counts.bytes_up == 256 * 8 * sizeof(float));
    CHECK(rig.device.counts.results <= 256 * 256 * 5 / 8);
  }
}

TEST_CASE("a matrix times its own transpose reaches the GPU as one, and whole if it fits") {
  for (const bool fits : {true, false}) {
    Rig rig({.device_bytes = fits ? 0 : 64 * kKiB});
    rig.run(ExactProduct({.m = 200, .n = 200, .k = 8, .batch = 2, .beta = 0, .b_is_a = true}));
    CHECK(rig.device.counts.bytes_up == 2 * 200 * 8 * sizeof(float));
    CHECK((rig.device.counts.kernels == 1) == fits);
  }
  Problem large = ExactProduct({.m = 1, .n = 1, .k = 1, .b_is_a = true}).problem();
  large.m = large.n = large.c.ld = 8192;
  const FakeDevice device;
  large.k = large.a.ld = large.b.ld = 512;
  large.beta = 3;
  const Schedule schedule =
      make_schedule(large, {true, true, true}, device.profile(), {}, kKiB << 30).value();
  CHECK(schedule.steps.size() == 1);
  CHECK(schedule.workspace_bytes >= require_plan(large, device.profile(), {}).workspace_bytes);
}

TEST_CASE("pinned and device matrices skip the steps they do not need") {
  Rig rig({});
  ExactProduct product({.m = 128, .n = 128, .k = 128, .beta = 0});
  constexpr std::size_t kMatrixBytes = sizeof(float) * 128 * 128;
  product.place(ExactProduct::kA, rig.device, Kind::device);
  product.place(ExactProduct::kB, rig.device, Kind::pinned);
  SUBCASE("C pinned") {
    product.place(ExactProduct::kC, rig.device, Kind::pinned);
    rig.run(product, {false, true, true});
    CHECK(rig.device.counts.user_pinned_bytes_moved == 2 * kMatrixBytes);
  }
  SUBCASE("C pinned only in part") {
    product.place(ExactProduct::kC, rig.device, Kind::pinned, 0.5);
    rig.run(product, {false, true, true});
    CHECK(rig.device.counts.user_pinned_bytes_moved == kMatrixBytes);
  }
  CHECK(rig.device.counts.bytes_up == kMatrixBytes);
}

TEST_CASE("a nearly full GPU gets smaller blocks") {
  Rig rig({});
  rig.device.controls.capacity = 64 * kKiB;
  const ExactProduct product({200, 200, 20});
  SUBCASE("in half of what is free") {
    rig.run(product);
    CHECK(rig.device.counts.peak_device_bytes <= 32 * kKiB);
  }
  SUBCASE("also if it fills up after saying so") {
    rig.device.controls.claimed_free = std::size_t{1} << 30;
    rig.run(product);
  }
  SUBCASE("or an error that names the setting") {
    rig.device.controls.capacity = kKiB;
    CHECK_THROWS_WITH_AS(rig.run(product), doctest::Contains("FASTGEMM_DEVICE_MEMORY"), Error);
    CHECK(product.is_untouched());
  }
}

TEST_CASE("a product far larger than the cap is scheduled within it") {
  constexpr std::int64_t kSide = 16384;
  constexpr std::size_t kCap = std::size_t{256} << 20;
  Problem problem{.m = kSide, .n = kSide, .k = kSide};
  problem.a.ld = problem.b.ld = problem.c.ld = kSide;
  const auto schedule =
      make_schedule(problem, {true, true, true}, FakeDevice().profile(), {}, kCap);
  REQUIRE(schedule);
  CHECK(schedule->arena_bytes <= kCap);
  CHECK(schedule->block.m * schedule->block.n * schedule->depth * std::ssize(schedule->steps) ==
        kSide * kSide * kSide);
}

}  // namespace
}  // namespace fastgemm::testing
