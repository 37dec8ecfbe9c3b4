// Seeded data for the benchmark and the tests. A value depends only on its place, so the CPU and
// the GPU can each make any of it.
#pragma once

#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <string_view>

#ifdef __CUDACC__
#define FASTGEMM_ANYWHERE __host__ __device__
#else
#define FASTGEMM_ANYWHERE
#endif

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
};

inline constexpr std::array<std::string_view, 15> kDataNames{
    "normal",   "uniform",  "positive",   "lognormal",  "graded",
    "opposed",  "outliers", "cancelling", "triangular", "sparse",
    "identity", "integers", "special",    "tiny",       "digits"};

// Element `l` of row `row` of A, or of column `row` of B.
struct Place {
  bool in_b;
  std::int64_t row;
  std::int64_t l;
};

struct Generator {
  Data data;
  std::int64_t k;
  std::uint64_t seed;

  // SplitMix64's finaliser.
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
  }

  constexpr std::uint64_t bits(Place at, std::uint64_t draw = 0) const {
    const std::uint64_t line =
        mix(mix(8 * seed + 2 * draw + (at.in_b ? 2 : 1)) + static_cast<std::uint64_t>(at.row));
    return mix(line + static_cast<std::uint64_t>(at.l) * 0x9e3779b97f4a7c15U);
  }

  constexpr int integer(Place at, int largest, std::uint64_t draw = 1) const {
    return static_cast<int>(bits(at, draw) % static_cast<unsigned>(2 * largest + 1)) - largest;
  }

  constexpr double unit(Place at, std::uint64_t draw = 0) const {
    return (static_cast<double>(bits(at, draw) >> 12) + 0.5) * 0x1p-52;
  }

  FASTGEMM_ANYWHERE float gaussian(Place at) const {
    return static_cast<float>(sqrt(-2 * log(unit(at))) * cos(6.283185307179586 * unit(at, 2)));
  }

  FASTGEMM_ANYWHERE float special(Place at) const {
    if (at.l !=
        static_cast<std::int64_t>(bits({at.in_b, at.row, -1}) % static_cast<std::uint64_t>(k))) {
      return gaussian(at) / 16;  // below 1, so that products with the largest float stay finite
    }
    switch (at.row % 23) {
      case 1:
        return at.in_b ? -INFINITY : INFINITY;
      case 5:
        return NAN;
      case 7:
        return at.in_b ? 0 : FLT_MAX;
      case 11:
        return 0x1p-149F;
      default:
        return 0;
    }
  }

  FASTGEMM_ANYWHERE float operator()(Place at) const {
    switch (data) {
      case Data::normal:
        return gaussian(at);
      case Data::uniform:
        return static_cast<float>(2 * unit(at) - 1);
      case Data::positive:
        return static_cast<float>(unit(at));
      case Data::lognormal:
        return expf(2 * gaussian(at)) * (bits(at, 1) % 2 == 0 ? 1.0F : -1.0F);
      case Data::graded:
        return ldexpf(gaussian(at), integer({at.in_b, at.row, -1}, 40));
      case Data::opposed:
        return ldexpf(gaussian(at), integer({false, -1, at.l}, 40) * (at.in_b ? -1 : 1));
      case Data::outliers:
        return gaussian(at) * (at.l % 97 != 3 ? 1 : (at.in_b ? 1e-6F : 1e6F));
      case Data::cancelling:
        return gaussian({at.in_b, at.row, at.l / 2}) * (at.in_b && at.l % 2 == 1 ? -1.0F : 1.0F) *
               static_cast<float>(1 + 1e-5 * unit(at, 3));
      case Data::triangular:
        return (at.in_b ? at.l <= at.row : at.l >= at.row) ? gaussian(at) : 0;
      case Data::sparse:
        return bits(at, 1) % 50 == 0 ? gaussian(at) : 0;
      case Data::identity:
        return at.in_b ? (at.l == at.row ? 1.0F : 0.0F) : gaussian(at);
      case Data::integers: {
        // Each row of B has only a few entries, so that |A||B| stays below 2^24.
        const bool kept = !at.in_b || (at.l + at.row) % ((k + 2) / 3) == 0;
        return kept ? static_cast<float>(integer(at, 2048)) : 0;
      }
      case Data::special:
        return special(at);
      case Data::tiny:
        return ldexpf(gaussian(at), at.in_b ? 20 : -138);
      case Data::digits:
        return static_cast<float>(integer(at, 3));
    }
    return 0;
  }
};

}  // namespace fastgemm::bench
