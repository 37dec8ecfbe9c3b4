// What programs assume of a product, beyond its error bound.
#include <doctest/doctest.h>

#include <algorithm>
#include <cfloat>

#include "residues/gpu.h"
#include "residues/hard_rows.h"
#include "residues/oracle.h"
#include "residues/trial.h"

namespace fastgemm::testing {
namespace {

Comparison run_and_compare(const Trial& trial) {
  return compare(trial.a, trial.b, trial.run(), trial.is_complex);
}

Matrix whole_numbers(int rows, int k, int bits, bool is_complex, Random& random) {
  return make_matrix(rows, k, is_complex, [&] {
    return static_cast<double>(static_cast<std::int64_t>(random()) >> (63 - bits));
  });
}

bool is_same(Number x, Number y) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  return same(x.real(), y.real()) && same(x.imag(), y.imag());
}

TEST_SUITE("promises") {
  TEST_CASE("whole numbers give the exact result while |A||B| is below 2^53") {
    for_each_route([](Trial trial) {
      Random random(1);
      trial.a = whole_numbers(60, 128, 43, trial.is_complex, random);
      trial.b = whole_numbers(40, 128, 1, trial.is_complex, random);
      for (int row = 0; row < trial.b.rows; ++row) trial.b(row, 0) = 0;
      // Peaks that meet only zeros, on both sides of where they cost the other values their last
      // bit.
      for (int row = 0; row < 30; ++row) trial.a(row, 0) = std::ldexp(1.0, 45 + row);
      CHECK(run_and_compare(trial).share_inexact == 0);
    });
  }

  TEST_CASE("sums of whole numbers are rounded once, up to the end of the moduli's range") {
    for_each_route([](Trial trial) {
      Random random(2);
      const int k = the_gpu().is_emulated ? 128 : 70000;
      trial.a = whole_numbers(64, k, 44, trial.is_complex, random);
      // Norms over a whole octave, so that some row comes close to the limit.
      for (int row = 0; row < 64; ++row) {
        for (Number& value : trial.a.row(row)) value *= 64 + row;
      }
      trial.b = trial.a;
      for (int row = 0; row < 64; ++row) {
        for (Number& value : trial.b.row(row))
          value = std::conj(value) * (row % 2 == 0 ? 1.0 : -1.0);
      }
      if (!the_gpu().is_emulated) {
        for (Matrix* matrix : {&trial.a, &trial.b}) {
          for (Number& value : matrix->values)
            value = {std::trunc(value.real() / 16), std::trunc(value.imag() / 16)};
        }
      }
      const Matrix c = trial.run();
      int wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
      for (int i = 0; i < 64 * 64; ++i) {
        __extension__ using Wide = __int128;
        Wide re = 0;
        Wide im = 0;
        for (int l = 0; l < k; ++l) {
          const auto whole = [](double value) { return Wide{static_cast<std::int64_t>(value)}; };
          const Number x = trial.a(i / 64, l);
          const Number y = trial.b(i % 64, l);
          re += whole(x.real()) * whole(y.real()) - whole(x.imag()) * whole(y.imag());
          im += whole(x.real()) * whole(y.imag()) + whole(x.imag()) * whole(y.real());
        }
        wrong += c(i / 64, i % 64) != Number{static_cast<double>(re), static_cast<double>(im)};
      }
      CHECK(wrong == 0);
    });
  }

  TEST_CASE("permutations and stencils give FMA's bits") {
    for_each_route([](Trial trial) {
      Random random(3);
      trial.a = Matrix(128, 128);
      for (int row = 0; row < 128; ++row) {
        const int first = row * 37 % 128;
        for (int i = 0; i <= row % 8 * (row % 2); ++i)
          trial.a(row, (first + i) % 128) = i % 2 == 0 ? 1 : -1;
      }
      trial.b =
          make_matrix(50, 128, trial.is_complex, [&] { return 300 + draw_normal(random) / 1000; });
      trial.b(3, 9) = 1e-30;
      trial.b(4, 9) = 1e9;
      CHECK(run_and_compare(trial).share_unlike_fma == 0);
      std::swap(trial.a, trial.b);
      CHECK(run_and_compare(trial).share_unlike_fma == 0);
    });
  }

  TEST_CASE("Inf, NaN, subnormal and huge values give FMA's bits") {
    for_each_route([](Trial trial) {
      Random random(4);
      trial.a = normal_matrix(8, 200, trial.is_complex, random);
      trial.b = normal_matrix(50, 200, trial.is_complex, random);
      std::ranges::fill(trial.b.row(0), 0);
      trial.a(0, 199) = NAN;
      trial.a(1, 0) = INFINITY;
      trial.a(2, 17) = -HUGE_VAL;
      trial.a(2, 18) = INFINITY;
      trial.a(3, 100) = DBL_MAX;
      for (Number& value : trial.a.row(4)) value *= 1e-315;
      for (Number& value : trial.a.row(5)) value *= 1e-170;  // whose squares underflow
      for (Number& value : trial.a.row(6)) value *= 1e170;   // and overflow
      for (Number& value : trial.a.row(7)) value *= 1e307;
      CHECK(run_and_compare(trial).share_unlike_fma == 0);
    });
  }

  TEST_CASE(
      "A times its own transpose is symmetric or Hermitian, and equal rows give equal results") {
    for_each_route([](Trial trial) {
      Random random(5);
      const int distinct = the_gpu().is_emulated ? 220 : 1000;
      const int k = the_gpu().is_emulated ? 128 : 2100;
      const Matrix rows = hard_operands(distinct, 0, k, trial.is_complex, random).first;
      trial.a = Matrix(distinct + 50, k);
      for (int i = 0; i < trial.a.rows; ++i)
        std::ranges::copy(rows.row(i % distinct), trial.a.row(i).begin());
      trial.b = trial.a;
      for (Number& value : trial.b.values) value = std::conj(value);
      trial.of_b = {.major = Major::mn, .conjugate = true};
      const Matrix c = trial.run();
      int asymmetric = 0;
      int unequal = 0;
      for (int i = 0; i < c.rows; ++i) {
        for (int j = 0; j < c.cols; ++j) {
          asymmetric += !is_same(c(i, j), std::conj(c(j, i)));
          unequal += !is_same(c(i, j), c(i % distinct, j % distinct));
        }
      }
      CHECK(asymmetric == 0);
      CHECK(unequal == 0);
      // Where B is seen to be A, half of the product is mirrored.
      trial.shares_memory = true;
      CHECK(std::ranges::equal(trial.run().values, c.values, is_same));
      // In parts, only those on the diagonal split one operand for both.
      trial.workspace = 1.6;
      CHECK(std::ranges::equal(trial.run().values, c.values, is_same));
    });
  }

  TEST_CASE("the workspace and the kernel change no bit") {
    for (const bool is_complex : {false, true}) {
      CAPTURE(is_complex);
      Random random(6);
      const bool is_small = the_gpu().is_emulated;
      if (is_small && is_complex) continue;
      const int k = is_small ? 530 : 3000;
      Trial trial{.is_complex = is_complex,
                  .a = normal_matrix(is_small ? 20 : 1500, k, is_complex, random),
                  .b = normal_matrix(is_small ? 300 : 1300, k, is_complex, random)};
      // The only unproved column is in the last part, but at the smaller share it decides for all.
      trial.b(trial.b.rows - 1, 40) = 1e30;
      for (int row = 0; row < trial.a.rows; ++row) trial.a(row, 40) = 0;
      std::vector<Matrix> results;
      for (const float most_marked : {0.5F, 0.05F}) {
        trial.settings = {.most_marked = most_marked};
        trial.workspace = 0;
        results.push_back(trial.run());
        trial.settings.uses_wgmma = the_gpu().has_wgmma;
        for (const double workspace : {1.0, 1.6, 3.0, 7.0, 15.0, 0.0}) {
          CAPTURE(workspace);
          trial.workspace = workspace;
          CHECK(trial.run().has_bits_of(results.back()));
          if (is_small && workspace > 1) break;
        }
      }
      CHECK(!results[0].has_bits_of(results[1]));
    }
  }
}

}  // namespace
}  // namespace fastgemm::testing
