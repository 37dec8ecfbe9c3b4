// The routines other than gemm. With FASTGEMM_TEST_LEAF, small sizes recurse too.
#include <doctest/doctest.h>

#include <cmath>
#include <fastgemm/fastgemm.hpp>

#include "support/on_backend.h"
#include "tools/native_routine.h"

namespace fastgemm::testing {
namespace {

bool is_on_gpu() { return backend().speed != Speed::cpu; }

fastgemm_options usual_options() {
  fastgemm_options options = on_stream(nullptr);
  options.device = is_on_gpu() ? FASTGEMM_DEVICE_GPU : FASTGEMM_DEVICE_CPU;
  return options;
}

void check_exact(const Call& call, const fastgemm_options& options = usual_options(),
                 bool is_fenced = false) {
  ExactRoutine routine(call);
  INFO(routine.description());
  const fastgemm_status status = run_on_backend(
      routine, [&](const Call& placed) { return call_native_routine(placed, options); }, is_fenced);
  INFO(std::string(fastgemm_last_error()), std::string(fastgemm_last_kernel()));
  CHECK(status == FASTGEMM_SUCCESS);
  CHECK(routine.is_right());
}

// A row-major lower triangle, and right-hand sides that are its columns.
template <class T>
struct System {
  std::vector<T> run(decltype(fastgemm_trsm)* routine, const char* kernel = nullptr) const {
    const T one = 1;
    fastgemm_options options = usual_options();
    options.kernel = kernel;
    const auto a = upload(triangle);
    const auto b = upload(sides);
    REQUIRE(routine(detail::type_of<T>(), FASTGEMM_ROW_MAJOR, FASTGEMM_LEFT, FASTGEMM_LOWER,
                    FASTGEMM_NO_TRANS, FASTGEMM_NON_UNIT, n, count, &one, a->data(), n, b->data(),
                    count, &options) == FASTGEMM_SUCCESS);
    std::vector<T> result(sides.size());
    download(result, *b);
    return result;
  }

  std::vector<T> substitute() const {
    std::vector<T> x = sides;
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t l = 0; l < i; ++l) {
        for (std::int64_t j = 0; j < count; ++j)
          x[i * count + j] -= triangle[i * n + l] * x[l * count + j];
      }
      for (std::int64_t j = 0; j < count; ++j) x[i * count + j] /= triangle[i * n + i];
    }
    return x;
  }

  // Each element counts relative to its own terms.
  double residual(const std::vector<T>& x) const {
    long double squares = 0;
    for (std::int64_t i = 0; i < n * count; ++i) {
      long double rest = sides[i];
      long double magnitude = 0;
      for (std::int64_t l = 0; l <= i / count; ++l) {
        const long double term =
            static_cast<long double>(triangle[i / count * n + l]) * x[l * count + i % count];
        rest -= term;
        magnitude += std::abs(term);
      }
      squares += rest * rest / (magnitude * magnitude);
    }
    return static_cast<double>(std::sqrt(squares));
  }

  std::int64_t n;
  std::int64_t count;
  std::vector<T> triangle = std::vector<T>(n * n, NAN);
  std::vector<T> sides = std::vector<T>(n * count, 1);
};

// The spread of its diagonal is a lower bound on its condition number.
enum class Grading : std::uint8_t { rows, columns, kahan };

template <class T>
System<T> graded_system(std::int64_t n, double condition, Grading grading) {
  System<T> system{n, backend().speed == Speed::emulated ? 8 : 160};
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto scale = [&](std::int64_t i) {
    return std::pow(condition, -static_cast<double>(i) / static_cast<double>(n - 1));
  };
  const auto size = static_cast<double>(n);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t l = 0; l <= i; ++l) {
      // Kahan's kind has an inverse that grows by a factor with each row, and no small pivot.
      const double value =
          grading == Grading::kahan
              ? (l == i ? 1 : 1 - std::pow(condition, (1 + normal(random) / 4) / size))
              : (l == i ? 1 + normal(random) / 8 : normal(random) / std::sqrt(size)) *
                    scale(grading == Grading::rows ? i : l);
      system.triangle[i * n + l] = static_cast<T>(value);
    }
  }
  for (T& value : system.sides) value = static_cast<T>(normal(random));
  return system;
}

TEST_SUITE("routines") {
  TEST_CASE("each routine is exact with any flags, scalars and gaps") {
    std::mt19937 random(1);
    const int rounds = backend().speed == Speed::emulated ? 10 : 60;
    for (const Routine& routine : other_routines()) {
      for (int round = 0; round < rounds; ++round)
        check_exact(random_call(random, routine, 1, round % 2 == 0 ? 9 : 70), usual_options(),
                    round % 3 == 0);
    }
  }

  TEST_CASE("each routine is exact past the size of its leaves") {
    std::mt19937 random(2);
    const bool is_slow = backend().speed == Speed::emulated;
    for (const Routine& routine : other_routines()) {
      for (int round = 0; round < (is_slow ? 1 : 4); ++round) {
        Call call = random_call(random, routine, 130, is_slow ? 150 : 300);
        if (has_side(routine.signature)) {
          const bool is_left = call.side == FASTGEMM_LEFT;
          const std::int64_t side = is_slow ? 290 : std::array{256, 700, 1024, 2100}[round];
          (is_left ? call.m : call.n) = side;
          (is_left ? call.n : call.m) = is_slow || side > 1000 ? 68 : 200;
        }
        check_exact(call);
      }
    }
  }

  TEST_CASE("with nothing to multiply, a routine only scales, and reads no input") {
    std::mt19937 random(3);
    for (const Routine& routine : other_routines()) {
      for (int round = 0; round < 8; ++round) {
        Call call = random_call(random, routine, round < 4 ? 1 : 0, round < 4 ? 20 : 1);
        if (round < 4) call.alpha = 0;
        if (round == 0) call.beta = 1;
        check_exact(call);
      }
    }
  }

  TEST_CASE("routines are exact with each kind of kernel, and with little workspace") {
    std::mt19937 random(4);
    for (const Routine& routine : other_routines()) {
      const bool is_double = part_of(static_cast<Element>(routine.input)) == Element::f64;
      for (const char* kernel :
           is_double ? std::vector{"residues"} : std::vector{"wgmma_f16x3", "mma_bf16x6"}) {
        fastgemm_options options = usual_options();
        options.kernel = is_on_gpu() ? kernel : nullptr;
        Call call = random_call(random, routine, 64, 100);
        if (routine.input == FASTGEMM_F32 && has_diag(routine.signature)) call.m = call.n = 384;
        check_exact(call, options);
      }
      fastgemm_options options = usual_options();
      options.workspace_limit = 20 << 10;
      check_exact(random_call(random, routine, 40, 80), options);
    }
  }

  TEST_CASE("a filled triangle is exact on either side, in any tile and with little workspace" *
            doctest::skip(!kBackendHasKernels)) {
    std::mt19937 random(6);
    const bool is_slow = backend().speed == Speed::emulated;
    for (int round = 0; round < (is_slow ? 8 : 24); ++round) {
      Call call = random_call(random, kRoutines[routine_named("strmm")], 130, 270);
      call.side = FASTGEMM_LEFT + round % 2;
      call.uplo = FASTGEMM_UPPER + round / 2 % 2;
      (round % 2 == 0 ? call.m : call.n) = !is_slow && round % 5 == 0 ? 2400 : 300 + 37 * round;
      fastgemm_options options = usual_options();
      options.kernel = round % 3 == 0 ? "wgmma_f16x3_128x160x64" : "wgmma_f16x3_128x64x64";
      if (round % 4 == 3) options.workspace_limit = 3 << 20;
      check_exact(call, options);
    }
  }

  TEST_CASE_TEMPLATE("a solve's residual is at most twice that of plain substitution", T, float,
                     double) {
    for (const std::int64_t n : {20, backend().speed == Speed::gpu ? 1500 : 330}) {
      for (const double condition : {1e2, 1e6, 1e12}) {
        for (const Grading grading : {Grading::rows, Grading::columns, Grading::kahan}) {
          INFO(n, " ", condition, " ", static_cast<int>(grading));
          const System<T> system = graded_system<T>(n, condition, grading);
          CHECK(system.residual(system.run(fastgemm_trsm)) <=
                2 * system.residual(system.substitute()));
        }
      }
    }
  }

  TEST_CASE("an Inf in a right-hand side reaches only the results that depend on it" *
            doctest::skip(!kBackendHasKernels)) {
    // Where a kernel is named, trmm fills its triangle with zeros.
    for (const auto& [routine, kernel] :
         {std::pair<decltype(fastgemm_trsm)*, const char*>{fastgemm_trsm, nullptr},
          {fastgemm_trmm, nullptr},
          {fastgemm_trmm, "wgmma_f16x3"},
          {fastgemm_trmm, "mma"}}) {
      System<float> system = graded_system<float>(300, 10, Grading::rows);
      for (const std::int64_t row : {45, 299})
        system.sides[row * system.count + row % 2] = INFINITY;
      const std::vector<float> result = system.run(routine, kernel);
      int wrong = 0;
      for (std::int64_t i = 0; i < std::ssize(result); ++i) {
        const bool depends = i % system.count == 1 && i / system.count >= 45;
        wrong += int{std::isfinite(result[i]) == depends};
      }
      CHECK(wrong == 0);
    }
  }

  TEST_CASE("a filled triangle's zeros spoil no result, on either side" *
            doctest::skip(!kBackendHasKernels)) {
    constexpr std::int64_t kSize = 270;
    constexpr std::int64_t kSides = 140;
    fastgemm_options options = usual_options();
    options.kernel = "wgmma_f16x3_128x64x64";
    std::mt19937 random(7);
    for (const auto& [is_left, is_lower] :
         {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
      const auto place = [left = is_left](std::int64_t l, std::int64_t side) {
        return left ? l * kSides + side : side * kSize + l;
      };
      std::vector<float> triangle(kSize * kSize);
      std::vector<float> sides(kSize * kSides);
      for (std::vector<float>* matrix : {&triangle, &sides})
        std::ranges::generate(*matrix, [&] { return static_cast<float>(1 + random() % 3); });
      for (std::int64_t side = 1; side < kSides; side += 2)
        sides[place(side * 7 % kSize, side)] = INFINITY;
      std::vector<float> expected(sides.size());
      for (std::int64_t i = 0; i < kSize * kSize; ++i) {
        const std::int64_t row = i / kSize;
        const std::int64_t col = i % kSize;
        if (is_lower ? col > row : col < row) continue;
        for (std::int64_t side = 0; side < kSides; ++side)
          expected[place(is_left ? row : col, side)] +=
              2 * triangle[i] * sides[place(is_left ? col : row, side)];
      }
      const auto a = upload(triangle);
      const auto b = upload(sides);
      const float two = 2;
      const std::int64_t cols = is_left ? kSides : kSize;
      REQUIRE(fastgemm_trmm(FASTGEMM_F32, FASTGEMM_ROW_MAJOR,
                            is_left ? FASTGEMM_LEFT : FASTGEMM_RIGHT,
                            is_lower ? FASTGEMM_LOWER : FASTGEMM_UPPER, FASTGEMM_NO_TRANS,
                            FASTGEMM_NON_UNIT, is_left ? kSize : kSides, cols, &two, a->data(),
                            kSize, b->data(), cols, &options) == FASTGEMM_SUCCESS);
      download(sides, *b);
      CHECK(sides == expected);
    }
  }

  TEST_CASE("a solve divides by tiny and huge pivots, and by zero" *
            doctest::skip(!kBackendHasKernels)) {
    for (const auto& [value, pivot] : std::vector<std::pair<float, float>>{{49, 49},
                                                                           {3e-30F, 1e-42F},
                                                                           {3e38F, 2e38F},
                                                                           {1, 0},
                                                                           {-1, 0},
                                                                           {1, INFINITY},
                                                                           {1e30F, 1e-30F}}) {
      const System<float> system{1, 1, {pivot}, {value}};
      CHECK(system.run(fastgemm_trsm)[0] == value / pivot);
    }
  }

  TEST_CASE("a bad argument of a routine is named, and changes nothing") {
    std::mt19937 random(5);
    for (const Routine& routine : other_routines()) {
      ExactRoutine exact(random_call(random, routine, 3, 6));
      const auto refuses = [&](const std::string& name, const auto& spoil) {
        INFO(exact.description());
        CHECK(run_on_backend(exact, [&](Call call) {
                spoil(call);
                return call_native_routine(call, usual_options());
              }) == FASTGEMM_INVALID_ARGUMENT);
        CHECK(std::string(fastgemm_last_error()).find(": " + name + " = ") != std::string::npos);
        CHECK(exact.is_untouched());
      };
      const Signature signature = routine.signature;
      refuses("uplo", [](Call& call) { call.uplo = 'L'; });
      refuses("n", [](Call& call) { call.n = -1; });
      refuses("lda", [](Call& call) { call.lda = 2; });
      refuses("a", [](Call& call) { call.a = nullptr; });
      refuses("type", [](Call& call) { call.input = FASTGEMM_F16; });
      refuses(has_diag(signature) ? "ldb" : "ldc", [](Call& call) { call.ldc = 2; });
      if (has_side(signature)) refuses("side", [](Call& call) { call.side = 0; });
      if (has_diag(signature)) refuses("diag", [](Call& call) { call.diag = 0; });
      if (signature == Signature::HERK)
        refuses("trans", [](Call& call) { call.transa = FASTGEMM_TRANS; });
    }
  }
}

}  // namespace
}  // namespace fastgemm::testing
