// The kinds of data, and their names. docs/internals/benchmark.md defines each.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fastgemm::bench {

enum class Data : std::uint8_t {
  normal,
  uniform,
  positive,
  lognormal,
  graded,      // rows of A and columns of B scaled by up to 2^40 either way
  opposed,     // A scaled along k by up to 2^40 either way, and B by the inverse
  outliers,    // a few columns of A are 10^6 times the rest, and B all but ignores them
  cancelling,  // neighbouring terms nearly cancel
  triangular,
  sparse,
  identity,  // B is the identity, as far as it fits
  integers,  // up to 2048, and so few that every sum is exact
  special,   // Inf, NaN, the largest float and subnormals among normal values
  tiny,      // A is subnormal
  digits,    // -3 to 3: exact in every type

  positive_f16,     // positive, with A rounded to FP16
  leading_zeros,    // positive, but A starts with 32 columns of zeros
  cast_up,          // normal, rounded to bfloat16
  cast_up_weights,  // only B is rounded
  nan_column,       // each row of A has a NaN
  infinite_rows,    // or an Inf
  huge,             // normal, times 10^13
  overflowing,      // 1% of the values are 10^20, so that some results overflow

  // The data of real programs.
  logit_gradient,
  settled_classifier,
  one_hot,
  cluster_sums,
  one_nan,
  gaussian_kernel,
  random_walk,
  attention_weights,
  adjacency,
  unit_rows,
  mixed,
};

inline constexpr auto kDataNames = std::to_array<std::string_view>({"normal",
                                                                    "uniform",
                                                                    "positive",
                                                                    "lognormal",
                                                                    "graded",
                                                                    "opposed",
                                                                    "outliers",
                                                                    "cancelling",
                                                                    "triangular",
                                                                    "sparse",
                                                                    "identity",
                                                                    "integers",
                                                                    "special",
                                                                    "tiny",
                                                                    "digits",
                                                                    "positive_f16",
                                                                    "leading_zeros",
                                                                    "cast_up",
                                                                    "cast_up_weights",
                                                                    "nan_column",
                                                                    "infinite_rows",
                                                                    "huge",
                                                                    "overflowing",
                                                                    "logit_gradient",
                                                                    "settled_classifier",
                                                                    "one_hot",
                                                                    "cluster_sums",
                                                                    "one_nan",
                                                                    "gaussian_kernel",
                                                                    "random_walk",
                                                                    "attention_weights",
                                                                    "adjacency",
                                                                    "unit_rows",
                                                                    "mixed"});
static_assert(kDataNames.size() == static_cast<std::size_t>(Data::mixed) + 1);

// These describe a row-major product, whose left factor is B to a column-major call.
constexpr bool is_row_major(Data data) { return data > Data::digits; }

// The error bound holds only while |A||B| is finite.
constexpr bool has_error_bound(Data data) { return data != Data::overflowing; }

constexpr bool is_real(Data data) { return data >= Data::logit_gradient; }

struct Dataset {
  Data kind = Data::normal;
  std::uint64_t seed = 1;

  bool operator==(const Dataset&) const = default;
};

// As it is typed on the command line.
std::string to_string(const Dataset& dataset);

// NAME, mixed:SEED or mixed:FIRST:COUNT. Throws an InputError that starts with `name`.
std::vector<Dataset> parse_datasets(const std::string& name, const std::string& word);

}  // namespace fastgemm::bench
