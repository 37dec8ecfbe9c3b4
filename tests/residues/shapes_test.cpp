// Seeded products of every shape, layout and form, with both proved and unproved elements.
#include <doctest/doctest.h>

#include <algorithm>

#include "core/error_bound.h"
#include "residues/gpu.h"
#include "residues/trial.h"

namespace fastgemm::testing {
namespace {

Storage draw_storage(Random& random, Major major, bool may_conjugate) {
  return {major, may_conjugate && one_in(random, 2), draw_between(random, 0, 3),
          draw_between(random, 0, 1)};
}

// Normal values, but a row here and there is one that the guard leaves to FP64.
Matrix draw_operand(int rows, int k, bool is_complex, Random& random) {
  Matrix matrix = normal_matrix(rows, k, is_complex, random);
  for (int row = 0; row < rows; ++row) {
    if (one_in(random, 100)) std::ranges::fill(matrix.row(row).subspan(1), 0);
  }
  return matrix;
}

// The seed also walks through the four layouts and the forms, so that a few seeds cover them.
Trial draw_trial(Trial trial, int seed) {
  Random random(seed);
  const bool is_small = the_gpu().is_emulated;
  const auto size = [&](int most) { return draw_between(random, 1, one_in(random, 6) ? 9 : most); };
  const auto scalar = [&] {
    return Scalar(draw_normal(random), trial.is_complex ? draw_normal(random) : 0);
  };
  const int form = seed % 8;
  if (form == 1) trial.triangle = seed / 8 % 2 == 0 ? Triangle::lower : Triangle::upper;
  if ((form >= 2 && form <= 4) || form == 7)
    trial.batch = is_small ? 2 : draw_between(random, 2, 5);
  trial.shares_b = form == 3;
  trial.has_pointers = form == 4;
  trial.has_scalars_on_gpu = form == 5;
  trial.has_addend = form == 6;
  const int m = size(is_small ? 140 : 550);
  const int n = form == 1 || form == 7 ? m : size(is_small ? 270 : 550);
  const int k = size(is_small ? 200 : 800);
  trial.a = draw_operand(trial.batch * m, k, trial.is_complex, random);
  trial.b = draw_operand((trial.shares_b ? 1 : trial.batch) * n, k, trial.is_complex, random);
  trial.of_a =
      draw_storage(random, (seed + seed / 8) % 2 == 0 ? Major::k : Major::mn, trial.is_complex);
  trial.of_b =
      draw_storage(random, (seed + seed / 8) % 4 < 2 ? Major::k : Major::mn, trial.is_complex);
  if (form == 7) {
    trial.shares_memory = true;
    trial.b = trial.a;
    for (Number& value : trial.b.values) {
      if (trial.of_a.conjugate != trial.of_b.conjugate) value = std::conj(value);
    }
  }
  trial.of_c = draw_storage(random, Major::k, false);
  if (!one_in(random, 3)) trial.alpha = scalar();
  if (form == 1 || form == 6 || one_in(random, 2)) {
    trial.beta = scalar();
    trial.old_c = normal_matrix(trial.batch * m, n, trial.is_complex, random);
  }
  if (form == 6 && !trial.is_complex) {
    trial.bias = normal_matrix(1, n, false, random);
    trial.activation = seed / 8 % 2 == 0 ? Activation::relu : Activation::none;
  }
  trial.workspace = one_in(random, 2) ? 0 : draw_between(random, 10, 50) / 10.0;
  trial.settings.most_marked = one_in(random, 5) ? 0 : 1;
  return trial;
}

// Long doubles are precise enough for this bound, and several times faster than the oracle.
struct PlainSums {
  long double re = 0;
  long double im = 0;
  double size_of_re = 0;
  double size_of_im = 0;

  PlainSums(std::span<const Number> a, std::span<const Number> b) {
    for (std::size_t l = 0; l < a.size(); ++l) {
      const double x[] = {a[l].real(), a[l].imag()};
      const double y[] = {b[l].real(), b[l].imag()};
      re += 1.0L * x[0] * y[0] - 1.0L * x[1] * y[1];
      im += 1.0L * x[0] * y[1] + 1.0L * x[1] * y[0];
      size_of_re += std::abs(x[0] * y[0]) + std::abs(x[1] * y[1]);
      size_of_im += std::abs(x[0] * y[1]) + std::abs(x[1] * y[0]);
    }
  }
};

// The greater of the two parts' errors, as a share of the bound that docs/accuracy.md promises.
double share_of_bound(const Trial& trial, int row, int col, Number result) {
  using Wide = std::complex<long double>;
  const Number old = trial.old_c.rows == 0 ? 0 : trial.old_c(row, col);
  if (!is_inside(trial.triangle, row, col)) return result == old ? 0 : INFINITY;
  const int first_of_b = trial.shares_b ? 0 : row / trial.m() * trial.n();
  const PlainSums sums(trial.a.row(row), trial.b.row(first_of_b + col));
  const double bias = trial.bias.rows == 0 ? 0 : trial.bias(0, col).real();
  Wide exact = Wide(trial.alpha.re, trial.alpha.im) * Wide(sums.re, sums.im) +
               Wide(trial.beta.re, trial.beta.im) * Wide(old) + Wide(bias);
  if (trial.activation == Activation::relu && exact.real() < 0) exact = 0;
  const double size = trial.alpha.size() * std::max(sums.size_of_re, sums.size_of_im) +
                      trial.beta.size() * std::abs(old) + std::abs(bias);
  const Element type = trial.is_complex ? Element::c64 : Element::f64;
  const ErrorBound bound = error_bound(type, type, Math::fp32, trial.a.cols, trial.alpha);
  const Wide error = Wide(result) - exact;
  if (!std::isfinite(error.real() + error.imag())) return INFINITY;
  return static_cast<double>(std::max(std::abs(error.real()), std::abs(error.imag()))) /
         bound.at(size, 0);
}

TEST_SUITE("shapes") {
  TEST_CASE("every shape, layout, batch and fusion is right, and writes nothing else") {
    for_each_route(
        [](const Trial& route) {
          const int seeds = the_gpu().is_emulated ? 8 : 16;
          for (int i = 0; i < seeds; ++i) {
            const int seed = i + seeds * route.settings.uses_wgmma;
            CAPTURE(seed);
            const Trial trial = draw_trial(route, seed);
            const Matrix c = trial.run();
            double worst = 0;
#pragma omp parallel for reduction(max : worst)
            for (int row = 0; row < c.rows; ++row) {
              for (int col = 0; col < c.cols; ++col)
                worst = std::max(worst, share_of_bound(trial, row, col, c(row, col)));
            }
            CHECK(worst <= 1);
          }
        },
        true);
  }

  TEST_CASE("an alpha of 0 on the GPU ignores A and B") {
    for_each_route([](Trial trial) {
      Random random(1);
      trial.a = normal_matrix(5, 70, trial.is_complex, random);
      trial.b = normal_matrix(6, 70, trial.is_complex, random);
      trial.old_c = normal_matrix(5, 6, trial.is_complex, random);
      trial.a(2, 2) = NAN;
      trial.has_scalars_on_gpu = true;
      trial.alpha = 0;
      trial.beta = 1;
      CHECK(trial.run().has_bits_of(trial.old_c));
    });
  }
}

}  // namespace
}  // namespace fastgemm::testing
