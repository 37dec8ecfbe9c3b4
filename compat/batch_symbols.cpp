// The batched sgemm of oneMKL and OpenBLAS.
#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "blas_call.h"
#include "core/error.h"

namespace fastgemm {
namespace {

// The arguments of cblas_sgemm_batch. Sizes and scalars come once for each group, and pointers once
// for each product.
struct Groups {
  int layout;
  const int* transa;
  const int* transb;
  BlasInts m, n, k;
  const float* alpha;
  const float* const* a;
  BlasInts lda;
  const float* const* b;
  BlasInts ldb;
  const float* beta;
  float* const* c;
  BlasInts ldc;
  std::int64_t count;
  BlasInts sizes;
};

void check_arrays(const Caller& caller, const Groups& groups) {
  const auto check_count = [](const std::string& name, std::int64_t count) {
    if (count >= 0) return;
    throw ArgumentError(name + " = " + std::to_string(count) + ", but it must be 0 or more");
  };
  check_count("group_count", groups.count);
  if (groups.count == 0) return;
  const std::pair<const char*, const void*> arrays[] = {
      {"transa", groups.transa}, {"transb", groups.transb},
      {"m", groups.m},           {"n", groups.n},
      {"k", groups.k},           {"alpha", groups.alpha},
      {"a", groups.a},           {"lda", groups.lda},
      {"b", groups.b},           {"ldb", groups.ldb},
      {"beta", groups.beta},     {"c", groups.c},
      {"ldc", groups.ldc},       {"group_size", groups.sizes}};
  for (const auto& [name, array] : arrays) {
    if (array == nullptr) throw ArgumentError(std::string("the array of ") + name + " is NULL");
  }
  for (std::int64_t group = 0; group < groups.count; ++group) {
    check_count("group_size", caller.read(groups.sizes, group));
  }
}

// Widens the call to the evenly spaced products from `first` on, so that they travel together.
void take_run(const Groups& groups, std::int64_t first, std::int64_t end, Call& call) {
  // Any two are evenly spaced, even if one is on the card and the other is not.
  constexpr std::int64_t kShortestRun = 3;
  if (end - first < kShortestRun) return;
  const auto strides_after = [&](std::int64_t i) {
    const auto bytes = [&](const auto* pointers) {
      return reinterpret_cast<std::intptr_t>(pointers[i + 1]) -
             reinterpret_cast<std::intptr_t>(pointers[i]);
    };
    return std::array{bytes(groups.a), bytes(groups.b), bytes(groups.c)};
  };
  const auto strides = strides_after(first);
  constexpr std::int64_t kElement = sizeof(float);
  const std::int64_t c_lines = call.layout == FASTGEMM_ROW_MAJOR ? call.m : call.n;
  const bool ascending = std::ranges::all_of(
      strides, [](std::int64_t bytes) { return bytes >= 0 && bytes % kElement == 0; });
  if (!ascending || c_lines <= 0 || strides[2] / kElement / c_lines < call.ldc) return;
  std::int64_t count = 2;
  while (first + count < end && strides_after(first + count - 1) == strides) ++count;
  if (count < kShortestRun) return;
  call.batch = count;
  call.stride_a = strides[0] / kElement;
  call.stride_b = strides[1] / kElement;
  call.stride_c = strides[2] / kElement;
}

// Calls `body` with each strided batch until it returns false.
template <class Body>
void for_each_run(const Caller& caller, const Groups& groups, Body body) {
  std::int64_t i = 0;
  for (std::int64_t g = 0; g < groups.count; ++g) {
    const std::int64_t end = i + caller.read(groups.sizes, g);
    while (i < end) {
      Call call{caller.symbol(),
                FASTGEMM_F32,
                FASTGEMM_F32,
                groups.layout,
                groups.transa[g],
                groups.transb[g],
                caller.read(groups.m, g),
                caller.read(groups.n, g),
                caller.read(groups.k, g),
                groups.alpha[g],
                groups.a[i],
                caller.read(groups.lda, g),
                groups.b[i],
                caller.read(groups.ldb, g),
                groups.beta[g],
                groups.c[i],
                caller.read(groups.ldc, g)};
      take_run(groups, i, end, call);
      if (!body(call)) return;
      i += call.batch;
    }
  }
}

void multiply_groups(const Caller& caller, const Groups& groups) {
  try {  // check all, so that a bad group leaves every C untouched
    check_arrays(caller, groups);
    for_each_run(caller, groups, [](const Call& call) {
      describe(call);
      return true;
    });
  } catch (const std::exception& error) {
    return report(nullptr, record_failure(caller.symbol(), error));
  }
  record_success(kHostKernel);
  for_each_run(caller, groups, [&](Call& call) { return caller.serve(nullptr, call); });
}

}  // namespace

FASTGEMM_SYMBOL cblas_sgemm_batch(int layout, const int* transa, const int* transb, BlasInts m,
                                  BlasInts n, BlasInts k, const float* alpha, const float** a,
                                  BlasInts lda, const float** b, BlasInts ldb, const float* beta,
                                  float** c, BlasInts ldc, BlasInt group_count,
                                  BlasInts group_size) {
  const Caller caller = FASTGEMM_CALLER(plain);
  multiply_groups(caller, {layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc,
                           caller.read(group_count), group_size});
}

FASTGEMM_SYMBOL cblas_sgemm_batch_strided(int layout, int transa, int transb, BlasInt m, BlasInt n,
                                          BlasInt k, float alpha, const float* a, BlasInt lda,
                                          BlasInt stride_a, const float* b, BlasInt ldb,
                                          BlasInt stride_b, float beta, float* c, BlasInt ldc,
                                          BlasInt stride_c, BlasInt batch) {
  const Caller caller = FASTGEMM_CALLER(plain);
  Call call = caller.gemm_call(FASTGEMM_F32, FASTGEMM_F32, layout, transa, transb, m, n, k, alpha,
                               a, lda, b, ldb, beta, c, ldc);
  call.stride_a = caller.read(stride_a);
  call.stride_b = caller.read(stride_b);
  call.stride_c = caller.read(stride_c);
  call.batch = caller.read(batch);
  caller.serve(nullptr, call);
}

}  // namespace fastgemm
