// Tries to break the guard, and shows that the same search does break a weaker one.
#include <doctest/doctest.h>

#include <cstdlib>

#include "residues/gpu.h"
#include "residues/hard_rows.h"
#include "residues/oracle.h"
#include "residues/trial.h"

namespace fastgemm::testing {
namespace {

Comparison run_and_compare(const Trial& trial) {
  return compare(trial.a, trial.b, trial.run(), trial.is_complex);
}

Comparison try_seed(Trial trial, int seed, int k) {
  Random random(seed);
  std::tie(trial.a, trial.b) =
      hard_operands(128, k > 10000 ? 16 : (k > 2000 ? 64 : 256), k, trial.is_complex, random);
  trial.of_a.major = one_in(random, 2) ? Major::k : Major::mn;
  trial.of_b.major = one_in(random, 2) ? Major::k : Major::mn;
  return run_and_compare(trial);
}

int count_seeds() {
  const char* const wanted = std::getenv("FASTGEMM_TEST_SEEDS");
  if (wanted != nullptr) return std::stoi(wanted);
  return the_gpu().is_emulated ? 3 : 16;
}

TEST_SUITE("guard") {
  TEST_CASE("no element of hard data passes FP64's bound") {
    for_each_route([](const Trial& trial) {
      constexpr int kLengths[] = {128, 250, 640, 70, 1000, 2048, 4099, 20000};
      double proved = 0;
      double worst = 0;
      for (int seed = 0; seed < count_seeds(); ++seed) {
        CAPTURE(seed);
        const int k = kLengths[seed % (the_gpu().is_emulated ? 4 : 8)];
        const Comparison found = try_seed(trial, 2 * seed + trial.settings.uses_wgmma, k);
        CHECK(found.worst_share <= 1);
        worst = std::max(worst, found.worst_share_unlike_fma);
        proved += found.share_unlike_fma / count_seeds();
      }
      MESSAGE("proved at least ", proved, " of the elements, with at most ", worst,
              " of the bound");
      CHECK_MESSAGE(proved > 0.005, "the search hardly reached the residues");
    });
  }

  TEST_CASE("the search breaks the bound without the guard, and with one 64 times as lenient") {
    for_each_route([](Trial trial) {
      trial.settings.margin = 0;
      CHECK(try_seed(trial, 0, 128).worst_share > 1e6);
      trial.settings.margin = 1.0F / 64;
      CHECK(try_seed(trial, 0, 128).worst_share > 1);
    });
  }

  // The usual way to tell fixed point from floating point: the diagonal's terms are all near 1.
  TEST_CASE("rows and columns with opposite scales along k keep the bound at every span") {
    for_each_route([](Trial trial) {
      Random random(5);
      const int k = the_gpu().is_emulated ? 128 : 2048;
      const auto draw = [&] { return 1 + std::abs(draw_normal(random)); };
      trial.a = make_matrix(64, k, trial.is_complex, draw);
      trial.b = make_matrix(64, k, trial.is_complex, draw);
      for (int row = 0; row < 64; ++row) {
        const double span = std::exp2(row / 7.5);  // in bits, up to 340
        for (int l = 0; l < k; ++l) {
          const double scale = std::exp2(std::rint(span * (2.0 * ((l + 5 * row) % k) / k - 1)));
          trial.a(row, l) *= scale;
          trial.b(row, l) /= scale;
        }
      }
      const Comparison found = run_and_compare(trial);
      CHECK(found.worst_share <= 1);
      CHECK(found.share_unlike_fma > 0.02);
    });
  }

  TEST_CASE("normal data is proved, and has a fifth of FMA's error") {
    for_each_route([](Trial trial) {
      Random random(1);
      for (const int k : {384, 4096, 100000}) {
        if (the_gpu().is_emulated && k > 1000) break;
        CAPTURE(k);
        trial.a = normal_matrix(k > 10000 ? 10 : 40, k, trial.is_complex, random);
        trial.b = normal_matrix(50, k, trial.is_complex, random);
        trial.settings.most_marked = 0;  // so that one unproved element would leave all to FMA
        const Comparison found = run_and_compare(trial);
        CHECK(found.worst_share < 0.01);
        CHECK(found.error < found.error_of_fma / 5);
      }
    });
  }

  TEST_CASE("zero rows, and complex data that is real, need no fallback") {
    for_each_route([](Trial trial) {
      Random random(2);
      trial.a = normal_matrix(40, 256, false, random);
      trial.b = normal_matrix(50, 256, false, random);
      std::ranges::fill(trial.a.row(7), 0);
      trial.settings.most_marked = 0;
      const Comparison found = run_and_compare(trial);
      CHECK(found.worst_share < 0.01);
      CHECK(found.share_unlike_fma > 0.5);
    });
  }

  TEST_CASE("tiny imaginary parts keep their own bound") {
    for_each_route([](Trial trial) {
      if (!trial.is_complex) return;
      Random random(3);
      trial.a = normal_matrix(40, 256, true, random);
      trial.b = normal_matrix(50, 256, true, random);
      for (Matrix* matrix : {&trial.a, &trial.b}) {
        for (Number& value : matrix->values) value.imag(1e-13 * value.imag());
      }
      CHECK(run_and_compare(trial).worst_share < 0.1);
      trial.settings.margin = 0;
      CHECK(run_and_compare(trial).worst_share > 1e6);
    });
  }

  TEST_CASE("a product with too many unproved tiles is all FMA's, and only then") {
    for_each_route([](Trial trial) {
      Random random(4);
      trial.a = normal_matrix(128, 128, trial.is_complex, random);
      trial.b = normal_matrix(256, 128, trial.is_complex, random);
      trial.a(70, 5) = NAN;  // in two of the four tiles
      trial.settings.most_marked = 0.5;
      CHECK(run_and_compare(trial).share_unlike_fma > 0.5);
      trial.settings.most_marked = 0.4;
      CHECK(run_and_compare(trial).share_unlike_fma == 0);
    });
  }
}

}  // namespace
}  // namespace fastgemm::testing
