// Seeded attempts to break the sgemm bound with the split's own arithmetic, one dot product at a
// time.
#include <doctest/doctest.h>

#include <random>
#include <vector>

#include "core/error_bound.h"
#include "emulated/tensor_core.h"
#include "kernels/catalog.h"
#include "kernels/f16x3/arithmetic.cuh"

namespace fastgemm::testing {
namespace {

using Row = std::vector<float>;
constexpr std::size_t kStep = 16;
constexpr std::size_t kLongestChunk = 64;

struct SplitRow {
  Row high;
  Row low;
  RowSummary summary{};

  SplitRow(const Row& row, const Tolerances& tolerances)
      : high(round_up(row.size(), kLongestChunk)), low(high) {
    std::uint32_t peak = 0;
    std::uint32_t grain = kGrainOfZero;
    for (const float value : row) {
      peak = std::max(peak, magnitude_bits(value));
      grain = std::min(grain, grain_of(value));
    }
    const int exponent = scale_exponent(peak);
    const PowerOfTwo scale = PowerOfTwo::of(exponent);
    const LossLimits limits = LossLimits::of(tolerances, PowerOfTwo::of(-exponent));
    std::uint32_t loss = 0;
    std::uint32_t vanishing = 0;
    for (std::size_t l = 0; l < row.size(); ++l) {
      const SplitPair pair = split_pair(scale.times(row[l]), 0);
      high[l] = widen(Half{static_cast<std::uint16_t>(pair.high)});
      low[l] = widen(Half{static_cast<std::uint16_t>(pair.low)});
      loss += loss_units(limits.loss_of({row[l]}), scale, 1);
      vanishing += loss_units(limits.vanishing_of({row[l]}), scale, 1);
    }
    summary = summarise_row({scale.times(std::bit_cast<float>(peak)), exponent,
                             weighed_loss(tolerances, static_cast<float>(loss) * kLossUnit,
                                          static_cast<float>(vanishing) * kLossUnit, kMostLoss),
                             grain, kNoTerm});
  }
};

// As the wgmma kernel with the longest chunk does it.
float split_dot(const Row& a_row, const Row& b_row, bool checks) {
  Guard guard{};
  guard.tolerances = tolerances_for(static_cast<std::int64_t>(a_row.size()));
  guard.checks = checks;
  const SplitRow a(a_row, guard.tolerances);
  const SplitRow b(b_row, guard.tolerances);
  float sum = 0;
  float part = 0;
  for (std::size_t first = 0; first < a.high.size(); first += kLongestChunk) {
    part = 0;
    for (const auto& [x, y] : {std::pair{&a.low, &b.high}, {&a.high, &b.low}, {&a.high, &b.high}}) {
      for (std::size_t l = first; l < first + kLongestChunk; l += kStep) {
        part = emulation::tensor_core_sum<kStep>(part, &(*x)[l], &(*y)[l]);
      }
    }
    sum += part;
  }
  const float magnitude = std::abs(part) + std::abs(sum - part);
  return resolve(guard, RowTraits::of(a.summary), RowTraits::of(b.summary), sum, magnitude,
                 3 * 0x1p-24F);
}

// Rows with a random range, a random share of zeros, and fractions that round badly.
std::pair<Row, Row> hostile_rows(std::mt19937& random) {
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const auto k = static_cast<std::size_t>(between(kLeastF16x3K, between(0, 3) == 0 ? 1500 : 140));
  const int spread = between(0, 45);
  const int zeros = between(0, 1) * between(0, 99);
  const bool opposed = between(0, 1) == 0;
  const bool positive = between(0, 1) == 0;
  const int a_scale = between(-149, 80);
  const int b_scale = between(-100, std::min(80, 20 - a_scale));
  const auto draw = [&](int exponent) {
    constexpr float kAwkward[] = {1, 0x1.001ffep0F, 0x1.001002p0F, 0x1.fffffep0F, 0x1.002002p0F};
    const int kind = between(0, 9);
    const float fraction =
        kind < 5 ? kAwkward[kind] : std::uniform_real_distribution(1.0F, 2.0F)(random);
    const float sign = positive || between(0, 1) == 0 ? 1 : -1;
    return between(0, 99) < zeros ? 0 : sign * std::ldexp(fraction, exponent);
  };
  std::pair rows{Row(k), Row(k)};
  for (std::size_t l = 0; l < k; ++l) {
    const int exponent = between(0, spread);
    rows.first[l] = draw(a_scale + exponent);
    rows.second[l] = draw(b_scale + (opposed ? spread - exponent : between(0, spread)));
  }
  return rows;
}

struct Tally {
  int marked = 0;
  int out_of_bound = 0;
};

constexpr int kTrials = 20000;

Tally attack(bool checks) {
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp)
  Tally tally;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto [a, b] = hostile_rows(random);
    double exact = 0;
    double magnitude = 0;
    for (std::size_t l = 0; l < a.size(); ++l) {
      exact += double{a[l]} * b[l];
      magnitude += std::abs(double{a[l]} * b[l]);
    }
    const float result = split_dot(a, b, checks);
    const ErrorBound bound =
        error_bound(Element::f32, Element::f32, Math::fp32, static_cast<std::int64_t>(a.size()), 1);
    tally.marked += is_marked(result) ? 1 : 0;
    tally.out_of_bound += std::abs(result - exact) > bound.at(magnitude, exact) ? 1 : 0;
  }
  return tally;
}

TEST_CASE("what the guard lets pass is within the bound") {
  const Tally tally = attack(true);
  CHECK(tally.out_of_bound == 0);
  CHECK(tally.marked < kTrials * 2 / 3);
}

TEST_CASE("the same rows break the bound without the guard") {
  CHECK(attack(false).out_of_bound > kTrials / 100);
}

TEST_CASE("the guard marks nothing in normal data") {
  std::mt19937 random(11);  // NOLINT(cert-msc51-cpp)
  std::normal_distribution<float> normal;
  int marked = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    Row a(2048);
    Row b(2048);
    for (Row* row : {&a, &b})
      std::generate(row->begin(), row->end(), [&] { return normal(random); });
    marked += is_marked(split_dot(a, b, true)) ? 1 : 0;
  }
  CHECK(marked == 0);
}

TEST_CASE("every finite peak is scaled into the top of a half's range") {
  for (std::uint32_t bits = 1; bits < kInfinityBits; bits += 1 + bits / 5000) {
    const float scaled = PowerOfTwo::of(scale_exponent(bits)).times(std::bit_cast<float>(bits));
    REQUIRE((scaled > 65504.0F / 2 && scaled <= 65504));
  }
}

}  // namespace
}  // namespace fastgemm::testing
