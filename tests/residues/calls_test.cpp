// The scheme through the public calls, with the planner in between.
#include <doctest/doctest.h>
#include <fastgemm/fastgemm.h>

#include <string>

#include "residues/oracle.h"

namespace fastgemm::testing {
namespace {

struct Call {
  bool is_complex;
  const char* kernel;
  int math = FASTGEMM_MATH_DEFAULT;
  bool has_one_operand = false;
};

struct Outcome {
  std::string kernel;
  Comparison comparison;
};

// A B^T in host memory. Real values lie 16 bytes apart in a Matrix, so they are packed first.
Outcome multiply(const Call& call) {
  Random random(1);
  const Matrix a = normal_matrix(70, 300, call.is_complex, random);
  const Matrix b = call.has_one_operand ? a : normal_matrix(50, 300, call.is_complex, random);
  const auto packed = [&](const Matrix& matrix) {
    std::vector<double> parts;
    for (const Number& value : matrix.values) {
      parts.push_back(value.real());
      if (call.is_complex) parts.push_back(value.imag());
    }
    return parts;
  };
  Matrix c(a.rows, b.rows);
  const std::vector<double> left = packed(a);
  const std::vector<double> right = packed(b);
  std::vector<double> result = packed(c);

  fastgemm_options options{};
  options.size = sizeof options;
  options.kernel = call.kernel;
  options.math = call.math;
  options.device = FASTGEMM_DEVICE_GPU;
  const fastgemm_type type = call.is_complex ? FASTGEMM_C64 : FASTGEMM_F64;
  REQUIRE(fastgemm_gemm(type, type, FASTGEMM_ROW_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_TRANS, c.rows,
                        c.cols, a.cols, 1, left.data(), a.cols, 0,
                        (call.has_one_operand ? left : right).data(), b.cols, 0, 0, result.data(),
                        c.cols, 0, 1, &options) == FASTGEMM_SUCCESS);
  for (std::size_t i = 0; i < c.values.size(); ++i)
    c.values[i] = call.is_complex ? Number{result[2 * i], result[2 * i + 1]} : result[i];
  return {fastgemm_last_kernel(), compare(a, b, c, call.is_complex)};
}

TEST_SUITE("calls") {
  TEST_CASE("a call that names the scheme gets its accuracy") {
    for (const Call& call :
         {Call{false, "residues"}, Call{true, "residues_mma"},
          Call{.is_complex = false, .kernel = "residues", .has_one_operand = true}}) {
      const Outcome outcome = multiply(call);
      CHECK(outcome.kernel.starts_with(call.kernel));
      CHECK(outcome.comparison.error < outcome.comparison.error_of_fma / 5);
    }
  }

  TEST_CASE("strict math keeps to FP64") {
    for (const bool is_complex : {false, true}) {
      const Outcome outcome = multiply({is_complex, "residues", FASTGEMM_MATH_STRICT});
      CHECK(!outcome.kernel.starts_with("residues"));
      CHECK(outcome.comparison.worst_share <= 1);
    }
  }
}

}  // namespace
}  // namespace fastgemm::testing
