// Shows that the guard is needed, and how much work it leaves to the repair. It reaches inside the
// library, since users can neither switch the guard off nor see its marks.
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "core/integer.h"
#include "cuda/device.h"
#include "plan/planner.h"
#include "schemes/f16x3/layout.h"
#include "support/checks.h"
#include "support/row_kinds.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("guard");

struct Outcome {
  Verdict verdict;
  std::int64_t marks = 0;
  std::int64_t repaired = 0;  // elements in the repair's tiles, marked or not
};

template <class T>
std::vector<T> download(Device& device, const DeviceBuffer& workspace, const Region& region,
                        std::int64_t count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  const std::size_t bytes = values.size() * sizeof(T);
  if (bytes == 0) return values;
  device.copy({.to = values.data(),
               .to_pitch = bytes,
               .from = static_cast<const std::byte*>(workspace.data()) + region.offset,
               .from_pitch = bytes,
               .line_bytes = bytes,
               .lines = 1},
              nullptr);
  device.synchronize(nullptr);
  return values;
}

Outcome run_f16x3(const Product& product, const KernelSpec& spec, bool guarded = true) {
  Device& device = open_device(0);
  const DeviceScope scope(device);
  const Problem problem = describe(product.call());
  Plan plan =
      require_plan(problem, device.profile(), {.filter = KernelFilter::only(spec), .slices = 1});
  if (!guarded) plan.schemes[0].variant = schemes::f16x3::kUnguarded;
  const DeviceBuffer workspace(device, plan.workspace_bytes, nullptr);
  product.reset();
  device.run(problem, plan, workspace.data(), nullptr);
  device.synchronize(nullptr);

  Outcome outcome{product.judge(Math::fp32)};
  const schemes::f16x3::Layout layout = schemes::f16x3::lay_out(problem, plan);
  for (const std::uint32_t word : download<std::uint32_t>(
           device, workspace, layout.marks, problem.m * ceil_div(problem.n, kMarksPerWord))) {
    outcome.marks += std::popcount(word);
  }
  const auto counters = download<RepairCounters>(device, workspace, layout.repair_counters, 1);
  for (const RepairJob& job :
       download<RepairJob>(device, workspace, layout.repair_jobs, counters[0].jobs)) {
    outcome.repaired += std::int64_t{job.rows} * job.cols;
  }
  return outcome;
}

template <class Expect>
void for_each_f16x3_kernel(const Case& test, Expect expect) {
  const Product product(test, Element::f32);
  int kernels = 0;
  for (const Route& route : backend().routes) {
    if (route.kernel == nullptr || route.kernel->format != Format::f16x3) continue;
    INFO(route.name(), " on ", to_string(test));
    expect(product, *route.kernel);
    ++kernels;
  }
  CHECK(kernels > 0);
}

const Generator kNormal{Data::normal, 1, 3};

TEST_CASE("the sgemm promise fails with the guard switched off") {
  for (const Data data : {Data::opposed, Data::special, Data::identity}) {
    const auto kept = [&](const Verdict& verdict) {
      return verdict.of_bound <= 1 && (data != Data::identity || verdict.inexact == 0);
    };
    for_each_f16x3_kernel({.m = 48, .n = 48, .k = 160, .data = data},
                          [&](const Product& product, const KernelSpec& spec) {
                            CHECK(kept(run_f16x3(product, spec, true).verdict));
                            CHECK_FALSE(kept(run_f16x3(product, spec, false).verdict));
                          });
  }
}

TEST_CASE("leaving out the products of low halves that are zero changes no bit") {
  // Rows repeat in fours. Only the last of A and of B have more bits, so tiles of all kinds occur.
  constexpr std::int64_t kM = 261;
  constexpr std::int64_t kN = 205;
  for (const int kept_bits : {8, 11, 12}) {
    const auto values = [=](Place at) {
      const bool is_long = at.row == (at.in_b ? kN : kM) - 1 && at.l == 70;
      at.row %= 4;
      // Peaks that meet only zeros would show if a product of zero could shift the other terms.
      const bool is_peak = at.l % 16 == int{at.in_b};
      const float drawn = std::copysign(static_cast<float>(1 + kNormal.unit(at)), kNormal(at));
      const float value = is_peak ? 0x1p17F * drawn : (at.l % 16 < 2 ? 0 : drawn);
      const std::uint32_t mask = is_long ? ~0U : ~0U << (24 - kept_bits);
      return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & mask);
    };
    const Case test{
        .m = kM, .n = kN, .k = 130, .row_major = true, .transb = kept_bits == 8, .values = values};
    for_each_f16x3_kernel(test, [&](const Product& product, const KernelSpec& spec) {
      if (spec.family != Family::wgmma || spec.style != Style::tiled) return;
      const Verdict verdict = run_f16x3(product, spec).verdict;
      CHECK(verdict.of_bound <= 1);
      int different = 0;
      for (std::int64_t i = 0; i < (kM - 1) * kN; ++i) {
        const float first = verdict.values[i / kN % 4 * kN + i % kN % 4];
        different += i % kN == kN - 1 || have_same_bits(verdict.values[i], first) ? 0 : 1;
      }
      CHECK(different == 0);
    });
  }
}

TEST_CASE("selections, a NaN and gradients need no repair") {
  for (const Data data : {Data::identity, Data::one_hot, Data::one_nan, Data::adjacency,
                          Data::unit_rows, Data::logit_gradient}) {
    for_each_f16x3_kernel({.m = 130, .n = 64, .k = 400, .row_major = true, .beta = 1, .data = data},
                          [&](const Product& product, const KernelSpec& spec) {
                            const Outcome outcome = run_f16x3(product, spec);
                            CHECK(outcome.verdict.of_bound <= 1);
                            CHECK(outcome.marks == 0);
                          });
  }
}

TEST_CASE("a few special rows and columns cost in proportion to their number") {
  constexpr std::int64_t kSide = 320;
  // Three rows and three columns have a huge value where all the others have zero.
  const auto values = [](Place at) {
    if (at.l > 1) return kNormal(at);
    return at.l == (at.in_b ? 1 : 0) && at.row % 110 == 7 ? 0x1p40F : 0.0F;
  };
  for_each_f16x3_kernel({.m = kSide, .n = kSide, .k = 64, .values = values},
                        [](const Product& product, const KernelSpec& spec) {
                          const Outcome outcome = run_f16x3(product, spec);
                          CHECK(outcome.verdict.of_bound <= 1);
                          CHECK(outcome.marks == 6 * kSide - 9);
                          CHECK(outcome.repaired == outcome.marks);
                        });
}

TEST_CASE("the repair takes all rows of an MN-major operand, rather than gather many of them") {
  constexpr std::int64_t kLong = 1200;
  constexpr std::int64_t kShort = 24;
  for (int turn = 0; turn < 8; ++turn) {
    // On each side, one row has a huge value where many of the other side's have zero.
    const bool b_is_long = turn / 4 == 0;
    const auto values = [=](Place at) {
      const bool is_long = at.in_b == b_is_long;
      if (at.l > 1) return kNormal(at);
      if (at.l == int{is_long}) return at.row == 3 ? 0x1p40F : 0.0F;
      return at.row % (is_long ? 4 : 2) == 1 ? 1.0F : 0.0F;
    };
    const Case test{.m = b_is_long ? kShort : kLong,
                    .n = b_is_long ? kLong : kShort,
                    .k = 64,
                    .beta = 1,
                    .values = values};
    for_each_f16x3_kernel(
        test.in_layout(turn % 4), [](const Product& product, const KernelSpec& spec) {
          const Problem problem = describe(product.call());
          const bool is_mn_major = (problem.m == kLong ? problem.a : problem.b).major == Major::mn;
          const Outcome outcome = run_f16x3(product, spec);
          CHECK(outcome.verdict.of_bound <= 1);
          CHECK(outcome.marks == kLong * 3 / 4 + kShort / 2);
          CHECK((outcome.repaired == (1 + kShort / 2) * kLong) == is_mn_major);
        });
  }
}

TEST_CASE("a tile of wide rows and wide columns is not tried") {
  // The peaks of these rows all meet, so the guard would pass every result that it saw.
  for (const bool b_is_wide : {false, true}) {
    const auto values = [=](Place at) {
      const bool small = at.l % 3 != 1 && (b_is_wide || !at.in_b);
      return std::ldexp(1 + std::abs(kNormal(at)), small ? -35 : 0);
    };
    for_each_f16x3_kernel({.m = 150, .n = 96, .k = 96, .values = values},
                          [&](const Product& product, const KernelSpec& spec) {
                            const Outcome outcome = run_f16x3(product, spec);
                            CHECK(outcome.verdict.of_bound <= 1);
                            const bool chooses = b_is_wide && spec.style == Style::tiled;
                            CHECK(outcome.marks == (chooses ? 150 * 96 : 0));
                            CHECK(outcome.repaired == outcome.marks);
                          });
  }
}

TEST_CASE("spiky rows are tried beside dense columns, but not beside those with many zeros") {
  for (const bool has_zeros : {false, true}) {
    // The spike never meets a zero, so the guard would pass every result that it saw.
    const auto values = [=](Place at) {
      const float value = 1 + std::abs(kNormal(at));
      if (at.in_b) return has_zeros && at.l % 2 == 1 ? 0 : value;
      return at.l == 10 ? value : value * 0x1p-50F;
    };
    for_each_f16x3_kernel({.m = 150, .n = 96, .k = 128, .values = values},
                          [&](const Product& product, const KernelSpec& spec) {
                            const bool chooses = has_zeros && spec.style == Style::tiled;
                            CHECK(run_f16x3(product, spec).marks == (chooses ? 150 * 96 : 0));
                          });
  }
}

TEST_CASE("rows whose spikes could overflow are not tried, even beside dense columns") {
  const auto values = [](Place at) {
    return std::ldexp(1 + std::abs(kNormal(at)), !at.in_b && at.l == 10 ? 70 : 0);
  };
  for_each_f16x3_kernel({.m = 150, .n = 96, .k = 128, .values = values},
                        [&](const Product& product, const KernelSpec& spec) {
                          const Outcome outcome = run_f16x3(product, spec);
                          CHECK(outcome.verdict.of_bound <= 1);
                          CHECK(outcome.marks == 150 * 96);
                        });
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
