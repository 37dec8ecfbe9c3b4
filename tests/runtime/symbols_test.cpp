// The entry points beyond plain gemm: batches, ssyrk's arguments and the other spellings.
#include <doctest/doctest.h>
#include <fastgemm/cblas.h>

#include <string>

#include "runtime/exact_product.h"
#include "runtime/fake_device.h"
#include "runtime/stderr_capture.h"

extern "C" decltype(cblas_shgemm) cblas_gemm_f16f16f32, cblas_gemm_bf16bf16f32;

namespace fastgemm::testing {
namespace {

// Two groups for cblas_sgemm_batch: five evenly spaced products, and four in reverse order.
struct TwoGroups {
  TwoGroups() {
    for (int group = 0; group < 2; ++group) {
      const Problem& p = products[group].problem();
      for (std::int64_t step = 0; step < p.batch; ++step) {
        const Problem one = p.part({group == 0 ? step : p.batch - 1 - step, 0, 0}, {1, p.m, p.n});
        a.push_back(static_cast<const float*>(one.a.data));
        b.push_back(static_cast<const float*>(one.b.data));
        c.push_back(static_cast<float*>(one.c.data));
      }
    }
  }

  void call() {
    const CBLAS_TRANSPOSE transa[] = {CblasNoTrans, CblasTrans};
    const CBLAS_TRANSPOSE transb[] = {CblasNoTrans, CblasNoTrans};
    const int m[] = {4, 7}, n[] = {5, 8};
    const int k[] = {6, 9}, lda[] = {9, 10}, ldb[] = {8, 11};
    const float alpha[] = {1, 3}, beta[] = {2, 0};
    cblas_sgemm_batch(101, transa, transb, m, n, k, alpha, a.data(), lda, b.data(), ldb, beta,
                      c.data(), ldc, 2, sizes);
  }

  ExactProduct products[2]{
      ExactProduct({.m = 4, .n = 5, .k = 6, .batch = 5, .shared_b = true}),
      ExactProduct({.m = 7, .n = 8, .k = 9, .batch = 4, .beta = 0, .alpha = 3, .a = Major::mn})};
  std::vector<const float*> a, b;
  std::vector<float*> c;
  int ldc[2] = {8, 11};
  int sizes[2] = {5, 4};
};

TEST_CASE_FIXTURE(TwoGroups, "evenly spaced products of a batch take one kernel") {
  const std::int64_t kernels = the_gpu().counts.kernels;
  call();
  CHECK(products[0].is_right());
  CHECK(products[1].is_right());
  CHECK(the_gpu().counts.kernels - kernels == 1 + 4);
}

TEST_CASE_FIXTURE(TwoGroups, "a mistake in the last group leaves every C untouched") {
  std::string named;
  SUBCASE("ldc") { ldc[1] = 7, named = "ldc = 7"; }
  SUBCASE("size") { sizes[1] = -1, named = "group_size = -1"; }
  SUBCASE("pointer") { b.back() = nullptr, named = "b = NULL"; }
  CHECK(capture_stderr([&] { call(); }).starts_with("fastgemm: cblas_sgemm_batch: " + named));
  CHECK(fastgemm_last_status() == FASTGEMM_INVALID_ARGUMENT);
  CHECK(products[0].is_untouched());
  CHECK(products[1].is_untouched());
}

TEST_CASE("a strided batch") {
  const ExactProduct product({.m = 4, .n = 5, .k = 6, .batch = 3, .gap = 0});
  const Problem& p = product.problem();
  cblas_sgemm_batch_strided(101, 111, 111, 4, 5, 6, 1, static_cast<const float*>(p.a.data), 6, 24,
                            static_cast<const float*>(p.b.data), 5, 30, 2,
                            static_cast<float*>(p.c.data), 5, 20, 3);
  CHECK(product.is_right());
}

TEST_CASE("oneMKL's 16-bit routines") {
  for (const Element type : {Element::f16, Element::bf16}) {
    const ExactProduct product({.m = 4, .n = 5, .k = 6, .input = type, .gap = 0});
    const Problem& p = product.problem();
    (type == Element::f16 ? cblas_gemm_f16f16f32 : cblas_gemm_bf16bf16f32)(
        101, 111, 111, 4, 5, 6, 1, static_cast<const uint16_t*>(p.a.data), 6,
        static_cast<const uint16_t*>(p.b.data), 5, 2, static_cast<float*>(p.c.data), 5);
    CHECK(product.is_right());
  }
}

TEST_CASE("ssyrk with alpha = 0 scales only its triangle, wherever C is") {
  for (const bool on_gpu : {false, true}) {
    ExactProduct product({.m = 13, .n = 13, .k = 4, .alpha = 0, .triangle = Triangle::upper});
    if (on_gpu) product.place(ExactProduct::kC, the_gpu(), FakeDevice::Kind::device);
    CHECK(product.call() == FASTGEMM_SUCCESS);
    CHECK(product.is_right());
  }
}

}  // namespace
}  // namespace fastgemm::testing
