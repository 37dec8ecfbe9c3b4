// The kinds of data are what docs/internals/benchmark.md says they are.
#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "tools/bench/elements.h"

namespace fastgemm::bench {
namespace {

using Lines = std::vector<std::vector<double>>;

// The factor's memory, cut into lines of this length.
Lines lines_of(const DenseInput& input, std::int64_t length) {
  std::vector<double> sums(input.count_lines());
  for (std::int64_t i = 0; i < input.count_lines(); ++i) sums[i] = input.line_sum(i);
  Lines lines(input.count() / length);
  for (std::int64_t i = 0; i < input.count(); ++i) {
    lines[i / length].push_back(input.element(i, sums.data()));
  }
  return lines;
}

// The left factor of a row-major product, as its program stores it.
Lines left_factor(Data data, std::int64_t m, std::int64_t k, bool transposed = false,
                  std::int64_t batch = 1) {
  return lines_of(input_b({"", false, transposed, 3, m, k, batch, {data}}), transposed ? m : k);
}

double sum_of(const std::vector<double>& line) {
  return std::accumulate(line.begin(), line.end(), 0.0);
}

std::int64_t nonzeros(const std::vector<double>& line) {
  return std::ssize(line) - std::ranges::count(line, 0);
}

bool is_one_hot(const std::vector<double>& line) {
  return nonzeros(line) == 1 && sum_of(line) == 1;
}

TEST_CASE("attention weights are causal in each product of a batch, and rows sum to 1") {
  std::int64_t row = 0;
  for (const auto& line : left_factor(Data::attention_weights, 40, 40, false, 3)) {
    CHECK(std::abs(sum_of(line) - 1) < 1e-7);
    CHECK(nonzeros(line) == row % 40 + 1);
    CHECK(line[row++ % 40] > 0);
  }
}

TEST_CASE("a row of a logit gradient has one negative value, and sums to 0") {
  for (const auto& line : left_factor(Data::logit_gradient, 16, 500)) {
    CHECK(std::abs(sum_of(line)) < 1e-8);
    CHECK(std::ranges::count_if(line, [](double value) { return value < 0; }) == 1);
  }
}

TEST_CASE("a settled classifier's samples are softmaxes, scaled by exp(-30U)") {
  const Generator generator{Data::settled_classifier, 200, 1};
  std::int64_t l = 0;
  for (const auto& line : left_factor(Data::settled_classifier, 30, 200, true)) {
    CHECK(std::log(sum_of(line)) == doctest::Approx(-30 * generator.unit({false, -1, l++})));
  }
}

TEST_CASE("each point has one cluster, and every 100th cluster one point") {
  CHECK(std::ranges::all_of(left_factor(Data::cluster_sums, 230, 5000, true), is_one_hot));
  std::int64_t cluster = 0;
  for (const auto& line : left_factor(Data::cluster_sums, 230, 5000)) {
    CHECK(is_one_hot(line) == (++cluster % 100 == 0));
  }
}

TEST_CASE("one-hot rows, edges and the NaN are as many as stated") {
  CHECK(std::ranges::all_of(left_factor(Data::one_hot, 50, 70), is_one_hot));
  CHECK(std::ranges::count_if(left_factor(Data::unit_rows, 512, 20), is_one_hot) == 4);
  CHECK(std::ranges::count_if(left_factor(Data::one_nan, 20, 20, false, 2),
                              [](const auto& line) { return std::isnan(sum_of(line)); }) == 1);
  double edges = 0;
  for (const auto& line : left_factor(Data::adjacency, 400, 300)) edges += sum_of(line);
  CHECK(edges / 400 == doctest::Approx(8).epsilon(0.05));
}

TEST_CASE("kernel matrices and random walks are multiplied by themselves") {
  for (const Data data : {Data::gaussian_kernel, Data::random_walk}) {
    const Shape shape{"", false, false, 90, 90, 90, 2, {data}};
    const Lines left = lines_of(input_b(shape), 90);
    CHECK((left == lines_of(input_a(shape), 90)));
    for (std::size_t row = 0; row < left.size(); ++row) {
      if (data == Data::random_walk) CHECK(std::abs(sum_of(left[row]) - 1) < 1e-7);
      CHECK(left[row][row % 90] == std::ranges::max(left[row]));
    }
  }
}

TEST_CASE("a value is the same with or without the table of sums") {
  for (const Data data : {Data::settled_classifier, Data::attention_weights, Data::random_walk}) {
    const Generator generator{data, 20, 1, 12, 3};
    CHECK(left_factor(data, 12, 20, false, 2)[17][5] == generator({false, 17, 5}));
  }
}

TEST_CASE("mixed data stays in range") {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    INFO("seed ", seed);
    const Shape shape{"", true, false, 6, 6, 100, 1, {Data::mixed, seed}};
    std::vector<double> largest_terms(100, 1);
    for (const DenseInput& input : {input_a(shape), input_b(shape)}) {
      std::vector<double> peaks(100);
      for (const auto& line : lines_of(input, 100)) {
        REQUIRE(std::isfinite(sum_of(line)));
        std::set<double> sizes;
        for (std::size_t l = 0; l < line.size(); ++l) {
          if (line[l] != 0) sizes.insert(std::abs(line[l]));
          peaks[l] = std::max(peaks[l], std::abs(line[l]));
        }
        if (!sizes.empty()) REQUIRE(*sizes.rbegin() <= 0x1p150 * *sizes.begin());
      }
      for (std::size_t l = 0; l < peaks.size(); ++l) largest_terms[l] *= peaks[l];
    }
    REQUIRE(sum_of(largest_terms) < 0x1p108);
  }
}

TEST_CASE("recipes have every kind of row, on one row and on all") {
  std::set<std::pair<RowKind, std::int64_t>> seen;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const SpecialRows special = Mixture{{seed}, false, 1024, 64}.recipe().specials[0];
    std::int64_t count = 0;
    for (std::int64_t row = 0; row < 1024; ++row) count += special.include(row, 1024) ? 1 : 0;
    REQUIRE(count == special.count);
    if (count == 1 || count == 1024) seen.insert({special.kind, count});
  }
  CHECK(seen.size() == 2 * static_cast<std::size_t>(RowKind::count));
}

}  // namespace
}  // namespace fastgemm::bench
