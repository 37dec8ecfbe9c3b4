// Every BLAS symbol that the library exports: a macro for each signature, and then the table.
// Fortran's hidden string lengths are never read, since C callers leave them out.
#include "blas/batches.h"
#include "blas/caller.h"

namespace fastgemm {
namespace {

float scalar(float value) { return value; }
float scalar(std::uint16_t bits) { return widen(Half{bits}); }

// `Int` is BlasInt for CBLAS, or BlasInts for Fortran.
template <class Int>
Call gemm_call(const Caller& caller, int layout, Int m, Int n, Int k, float alpha, const void* a,
               Int lda, const void* b, Int ldb, float beta, void* c, Int ldc) {
  return {.layout = layout,
          .m = caller.read(m),
          .n = caller.read(n),
          .k = caller.read(k),
          .alpha = alpha,
          .a = a,
          .lda = caller.read(lda),
          .b = b,
          .ldb = caller.read(ldb),
          .beta = beta,
          .c = c,
          .ldc = caller.read(ldc)};
}

}  // namespace

#define EXPORTED extern "C" FASTGEMM_API void

// In the exported function itself, whose return address tells who called.
#define FIND_CALLER(symbol, spelling, routine)                           \
  static constexpr Symbol kSymbol{#symbol, Spelling::spelling, routine}; \
  const Caller caller(kSymbol, __builtin_return_address(0))

#define CBLAS_GEMM(symbol, spelling, routine, Scalar)                                            \
  EXPORTED symbol(int layout, int transa, int transb, BlasInt m, BlasInt n, BlasInt k,           \
                  Scalar alpha, const void* a, BlasInt lda, const void* b, BlasInt ldb,          \
                  Scalar beta, void* c, BlasInt ldc) {                                           \
    FIND_CALLER(symbol, spelling, routine);                                                      \
    caller.run(                                                                                  \
        gemm_call(caller, layout, m, n, k, scalar(alpha), a, lda, b, ldb, scalar(beta), c, ldc), \
        {.are_letters = false, .transa = transa, .transb = transb});                             \
  }

#define FORTRAN_GEMM(symbol, spelling, routine, Scalar)                                          \
  EXPORTED symbol(const char* transa, const char* transb, BlasInts m, BlasInts n, BlasInts k,    \
                  const Scalar* alpha, const void* a, BlasInts lda, const void* b, BlasInts ldb, \
                  const Scalar* beta, void* c, BlasInts ldc) {                                   \
    FIND_CALLER(symbol, spelling, routine);                                                      \
    caller.run(gemm_call(caller, FASTGEMM_COL_MAJOR, m, n, k, scalar(*alpha), a, lda, b, ldb,    \
                         scalar(*beta), c, ldc),                                                 \
               {.are_letters = true, .transa = *transa, .transb = *transb});                     \
  }

#define CBLAS_SYRK(symbol, spelling, routine, Scalar)                                   \
  EXPORTED symbol(int layout, int uplo, int trans, BlasInt n, BlasInt k, Scalar alpha,  \
                  const void* a, BlasInt lda, Scalar beta, void* c, BlasInt ldc) {      \
    FIND_CALLER(symbol, spelling, routine);                                             \
    caller.run(gemm_call(caller, layout, n, n, k, alpha, a, lda, a, lda, beta, c, ldc), \
               {.are_letters = false, .transa = trans, .uplo = uplo});                  \
  }

#define FORTRAN_SYRK(symbol, spelling, routine, Scalar)                                          \
  EXPORTED symbol(const char* uplo, const char* trans, BlasInts n, BlasInts k,                   \
                  const Scalar* alpha, const void* a, BlasInts lda, const Scalar* beta, void* c, \
                  BlasInts ldc) {                                                                \
    FIND_CALLER(symbol, spelling, routine);                                                      \
    caller.run(                                                                                  \
        gemm_call(caller, FASTGEMM_COL_MAJOR, n, n, k, *alpha, a, lda, a, lda, *beta, c, ldc),   \
        {.are_letters = true, .transa = *trans, .uplo = *uplo});                                 \
  }

// clang-format off
#define PLAIN_NAMES(name, KIND, ...)                         \
  FORTRAN_##KIND(name##_,               plain,    __VA_ARGS__) \
  CBLAS_##KIND(cblas_##name,            plain,    __VA_ARGS__)

#define ALL_NAMES(name, KIND, ...)                           \
  PLAIN_NAMES(name, KIND, __VA_ARGS__)                       \
  FORTRAN_##KIND(name##_64_,            suffixed, __VA_ARGS__) \
  FORTRAN_##KIND(name##_64,             suffixed, __VA_ARGS__) \
  FORTRAN_##KIND(scipy_##name##_64_,    numpy,    __VA_ARGS__) \
  FORTRAN_##KIND(scipy_##name##_,       scipy,    __VA_ARGS__) \
  CBLAS_##KIND(cblas_##name##64_,       suffixed, __VA_ARGS__) \
  CBLAS_##KIND(cblas_##name##_64,       suffixed, __VA_ARGS__) \
  CBLAS_##KIND(scipy_cblas_##name##64_, numpy,    __VA_ARGS__) \
  CBLAS_##KIND(scipy_cblas_##name,      scipy,    __VA_ARGS__)

//          name    signature  routine  scalars
ALL_NAMES(  sgemm,  GEMM,      kSgemm,  float)
ALL_NAMES(  ssyrk,  SYRK,      kSsyrk,  float)
PLAIN_NAMES(hgemm,  GEMM,      kHgemm,  std::uint16_t)
PLAIN_NAMES(shgemm, GEMM,      kShgemm, float)
PLAIN_NAMES(sbgemm, GEMM,      kSbgemm, float)

// oneMKL's names for the last two.
CBLAS_GEMM(cblas_gemm_f16f16f32,   plain, kShgemm, float)
CBLAS_GEMM(cblas_gemm_bf16bf16f32, plain, kSbgemm, float)
// clang-format on

EXPORTED cblas_sgemm_batch(int layout, const int* transa, const int* transb, BlasInts m, BlasInts n,
                           BlasInts k, const float* alpha, const float** a, BlasInts lda,
                           const float** b, BlasInts ldb, const float* beta, float** c,
                           BlasInts ldc, BlasInt group_count, BlasInts group_size) {
  FIND_CALLER(cblas_sgemm_batch, plain, kSgemmBatch);
  multiply_groups(caller, {layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc,
                           caller.read(group_count), group_size});
}

EXPORTED cblas_sgemm_batch_strided(int layout, int transa, int transb, BlasInt m, BlasInt n,
                                   BlasInt k, float alpha, const float* a, BlasInt lda,
                                   BlasInt stride_a, const float* b, BlasInt ldb, BlasInt stride_b,
                                   float beta, float* c, BlasInt ldc, BlasInt stride_c,
                                   BlasInt batch) {
  FIND_CALLER(cblas_sgemm_batch_strided, plain, kSgemmStrided);
  Call call = gemm_call(caller, layout, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  call.stride_a = caller.read(stride_a);
  call.stride_b = caller.read(stride_b);
  call.stride_c = caller.read(stride_c);
  call.batch = caller.read(batch);
  caller.run(call, {.are_letters = false, .transa = transa, .transb = transb});
}

}  // namespace fastgemm
