// The BLAS symbols of each type, through CBLAS and Fortran, and their error reports.
#include <doctest/doctest.h>
#include <fastgemm/cblas.h>

#include <cerrno>
#include <cfenv>

#include "support/checks.h"

template <class In, class Out, class Scalar>
using FortranRoutine = void(const char* transa, const char* transb, const int* m, const int* n,
                            const int* k, const Scalar* alpha, const In* a, const int* lda,
                            const In* b, const int* ldb, const Scalar* beta, Out* c,
                            const int* ldc);

extern "C" {
FortranRoutine<float, float, float> sgemm_;
FortranRoutine<std::uint16_t, std::uint16_t, std::uint16_t> hgemm_;
FortranRoutine<std::uint16_t, float, float> shgemm_, sbgemm_;
}

namespace {

struct Report {
  std::string routine;
  int position = -1;
} last_report;

}  // namespace

extern "C" FASTGEMM_API void xerbla_(const char* routine, const int* position, std::size_t length) {
  last_report = {{routine, length}, *position};
}

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("blas");

template <class Cblas, class In, class Out, class Scalar>
void check_routine(Cblas cblas, FortranRoutine<In, Out, Scalar>* fortran, const char* name,
                   Element input, Scalar alpha, Scalar beta) {
  for (int layout = 0; layout < 8; ++layout) {
    Case test = Case{.m = 13, .n = 9, .k = 20, .alpha = 2, .beta = -1}.in_layout(layout);
    test.wide_result = sizeof(Out) == 4;
    test.result.padding = 3;
    INFO(name, " ", to_string(test));
    const Product product(test, input);
    const Call call = product.call();
    const int sizes[] = {13,
                         9,
                         20,
                         static_cast<int>(call.lda),
                         static_cast<int>(call.ldb),
                         static_cast<int>(call.ldc)};
    const auto* const a = static_cast<const In*>(call.a);
    const auto* const b = static_cast<const In*>(call.b);
    auto* const c = static_cast<Out*>(call.c);
    const auto right = [&] {
      const Verdict verdict = product.judge(Math::fp32);
      return verdict.inexact == 0 && verdict.gaps_intact;
    };

    const auto order = test.row_major ? CblasRowMajor : CblasColMajor;
    const auto op_b = test.transb ? CblasTrans : CblasNoTrans;
    cblas(order, test.transa ? CblasConjTrans : CblasNoTrans, op_b, 13, 9, 20, alpha, a, sizes[3],
          b, sizes[4], beta, c, sizes[5]);
    CHECK(right());
    cblas(order, CblasNoTrans, op_b, 13, 9, 20, alpha, a, 1, b, sizes[4], beta, c, sizes[5]);
    CHECK(last_report.routine == name);
    CHECK(last_report.position == (test.row_major ? 10 : 8));
    CHECK(right());
    if (test.row_major) continue;

    const auto call_fortran = [&](const char* transa) {
      fortran(transa, test.transb ? "c" : "N", &sizes[0], &sizes[1], &sizes[2], &alpha, a,
              &sizes[3], b, &sizes[4], &beta, c, &sizes[5]);
    };
    product.reset();
    call_fortran(test.transa ? "T" : "n");
    CHECK(right());
    call_fortran("X");
    CHECK(last_report.position == 1);
    CHECK(std::string(fastgemm_last_error()).find("transa = 'X'") != std::string::npos);
    CHECK(right());
  }
}

TEST_CASE("each routine multiplies, and reports a bad argument to xerbla_") {
  check_routine(cblas_sgemm, sgemm_, "SGEMM ", Element::f32, 2.0F, -1.0F);
  check_routine(cblas_hgemm, hgemm_, "HGEMM ", Element::f16, narrow<Half>(2).bits,
                narrow<Half>(-1).bits);
  check_routine(cblas_shgemm, shgemm_, "SHGEMM", Element::f16, 2.0F, -1.0F);
  check_routine(cblas_sbgemm, sbgemm_, "SBGEMM", Element::bf16, 2.0F, -1.0F);
}

TEST_CASE("a call leaves errno, the rounding mode and the floating-point flags alone") {
  check({.m = 33, .n = 20, .k = 150}, one_of_each,
        [](const Route& route, const Product& product, const Verdict&) {
          const fastgemm_options options = product.options_for(route);
          std::feclearexcept(FE_ALL_EXCEPT);
          std::fesetround(FE_UPWARD);
          errno = EDOM;
          const fastgemm_status status = invoke(product.call(), &options);
          const int after[] = {errno, std::fegetround(),
                               std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO)};
          std::fesetround(FE_TONEAREST);
          CHECK(status == FASTGEMM_SUCCESS);
          CHECK(after[0] == EDOM);
          CHECK(after[1] == FE_UPWARD);
          CHECK(after[2] == 0);
        });
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
