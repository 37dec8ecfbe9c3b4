// Every BLAS symbol that the library exports: a macro for each signature, and then the table.
// Fortran's hidden string lengths are never read, since C callers leave them out.
#include "blas/bare_names.h"
#include "blas/batches.h"
#include "blas/caller.h"
#include "host/unaligned.h"

namespace fastgemm {
namespace {

Scalar scalar(double value) { return value; }
Scalar scalar(std::uint16_t bits) { return widen(Half{bits}); }

// CBLAS passes a complex scalar by its address, as Fortran does every one.
template <class Real>
Scalar scalar(const Complex<Real>* value) {
  return load_element<Complex<Real>>(value, 0);
}
template <class T>
Scalar scalar(const T* value) {
  return scalar(*value);
}

template <class T>
using InCblas = std::conditional_t<kIsComplex<T>, const T*, T>;

// `Int` is BlasInt for CBLAS, or BlasInts for Fortran.
template <class Int>
Call gemm_call(const Caller& caller, int layout, Int m, Int n, Int k, Scalar alpha, const void* a,
               Int lda, const void* b, Int ldb, Scalar beta, void* c, Int ldc) {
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

// Repeats a call to another function like `ours`. Fortran's two string lengths follow its
// arguments, and a C function ignores them.
template <class... Arguments>
auto original(void (* /*ours*/)(Arguments...), Arguments... arguments) {
  return [=](void* function) {
    reinterpret_cast<void (*)(Arguments..., std::size_t, std::size_t)>(function)(arguments..., 1,
                                                                                 1);
  };
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): their arguments are names and types

// Each of these defines `function`. Its own return address tells who called.
#define CBLAS_GEMM(function, symbol, T)                                                            \
  void function(int layout, int transa, int transb, BlasInt m, BlasInt n, BlasInt k,               \
                InCblas<T> alpha, const void* a, BlasInt lda, const void* b, BlasInt ldb,          \
                InCblas<T> beta, void* c, BlasInt ldc) {                                           \
    const Caller caller(symbol, __builtin_return_address(0));                                      \
    caller.run(                                                                                    \
        gemm_call(caller, layout, m, n, k, scalar(alpha), a, lda, b, ldb, scalar(beta), c, ldc),   \
        {.are_letters = false, .transa = transa, .transb = transb},                                \
        original(function, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)); \
  }

#define FORTRAN_GEMM(function, symbol, T)                                                         \
  void function(const char* transa, const char* transb, BlasInts m, BlasInts n, BlasInts k,       \
                const T* alpha, const void* a, BlasInts lda, const void* b, BlasInts ldb,         \
                const T* beta, void* c, BlasInts ldc) {                                           \
    const Caller caller(symbol, __builtin_return_address(0));                                     \
    caller.run(gemm_call(caller, FASTGEMM_COL_MAJOR, m, n, k, scalar(alpha), a, lda, b, ldb,      \
                         scalar(beta), c, ldc),                                                   \
               {.are_letters = true, .transa = *transa, .transb = *transb},                       \
               original(function, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)); \
  }

#define CBLAS_SYRK(function, symbol, T)                                                     \
  void function(int layout, int uplo, int trans, BlasInt n, BlasInt k, InCblas<T> alpha,    \
                const void* a, BlasInt lda, InCblas<T> beta, void* c, BlasInt ldc) {        \
    const Caller caller(symbol, __builtin_return_address(0));                               \
    caller.run(gemm_call(caller, layout, n, n, k, alpha, a, lda, a, lda, beta, c, ldc),     \
               {.are_letters = false, .transa = trans, .uplo = uplo},                       \
               original(function, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc)); \
  }

#define FORTRAN_SYRK(function, symbol, T)                                                      \
  void function(const char* uplo, const char* trans, BlasInts n, BlasInts k, const T* alpha,   \
                const void* a, BlasInts lda, const T* beta, void* c, BlasInts ldc) {           \
    const Caller caller(symbol, __builtin_return_address(0));                                  \
    caller.run(                                                                                \
        gemm_call(caller, FASTGEMM_COL_MAJOR, n, n, k, *alpha, a, lda, a, lda, *beta, c, ldc), \
        {.are_letters = true, .transa = *trans, .uplo = *uplo},                                \
        original(function, uplo, trans, n, k, alpha, a, lda, beta, c, ldc));                   \
  }

#define CBLAS_GROUPS(function, symbol, T)                                                      \
  void function(int layout, const int* transa, const int* transb, BlasInts m, BlasInts n,      \
                BlasInts k, const T* alpha, const void** a, BlasInts lda, const void** b,      \
                BlasInts ldb, const T* beta, void** c, BlasInts ldc, BlasInt group_count,      \
                BlasInts group_size) {                                                         \
    const Caller caller(symbol, __builtin_return_address(0));                                  \
    multiply_groups(caller,                                                                    \
                    {layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc,     \
                     caller.read(group_count), group_size},                                    \
                    original(function, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, \
                             beta, c, ldc, group_count, group_size));                          \
  }

#define CBLAS_STRIDED(function, symbol, T)                                                       \
  void function(int layout, int transa, int transb, BlasInt m, BlasInt n, BlasInt k,             \
                InCblas<T> alpha, const void* a, BlasInt lda, BlasInt stride_a, const void* b,   \
                BlasInt ldb, BlasInt stride_b, InCblas<T> beta, void* c, BlasInt ldc,            \
                BlasInt stride_c, BlasInt batch) {                                               \
    const Caller caller(symbol, __builtin_return_address(0));                                    \
    Call call =                                                                                  \
        gemm_call(caller, layout, m, n, k, scalar(alpha), a, lda, b, ldb, scalar(beta), c, ldc); \
    call.stride_a = caller.read(stride_a);                                                       \
    call.stride_b = caller.read(stride_b);                                                       \
    call.stride_c = caller.read(stride_c);                                                       \
    call.batch = caller.read(batch);                                                             \
    caller.run(call, {.are_letters = false, .transa = transa, .transb = transb},                 \
               original(function, layout, transa, transb, m, n, k, alpha, a, lda, stride_a, b,   \
                        ldb, stride_b, beta, c, ldc, stride_c, batch));                          \
  }

#define EXPORTED extern "C" FASTGEMM_API
#define DESCRIBE(name, spelling, routine) \
  constexpr Symbol symbol_of_##name{#name, Spelling::spelling, routine, __COUNTER__};

#define NAME(DEFINE, name, spelling, routine, T) \
  DESCRIBE(name, spelling, routine)              \
  EXPORTED DEFINE(name, symbol_of_##name, T)

// With a second name, for fastgemm/cblas.h.
#define DECLARED_NAME(DEFINE, name, routine, T)                                                 \
  NAME(DEFINE, name, plain, routine, T)                                                         \
  constexpr Symbol narrow_##name{#name, Spelling::plain, routine, symbol_of_##name.slot, true}; \
  EXPORTED DEFINE(fastgemm_##name, narrow_##name, T)

#define BARE_NAME(DEFINE, name, spelling, routine, T)                    \
  DESCRIBE(name, spelling, routine)                                      \
  static DEFINE(serve_##name, symbol_of_##name, T) extern "C"            \
      [[gnu::used]] void* target_of_##name(const void* return_address) { \
    return target_of_bare_name(symbol_of_##name, return_address,         \
                               reinterpret_cast<void*>(serve_##name));   \
  }                                                                      \
  FASTGEMM_BARE_NAME(name, target_of_##name)

// clang-format off
#define PLAIN_NAMES(name, KIND, ...)                                        \
  NAME(FORTRAN_##KIND,      name##_,                 plain,    __VA_ARGS__) \
  DECLARED_NAME(CBLAS_##KIND, cblas_##name,                    __VA_ARGS__)

#define ALL_NAMES(name, CAPITALS, KIND, ...)                                \
  NAME(FORTRAN_##KIND,      name##_,                 plain,    __VA_ARGS__) \
  NAME(CBLAS_##KIND,        cblas_##name,            plain,    __VA_ARGS__) \
  BARE_NAME(FORTRAN_##KIND, name,                    plain,    __VA_ARGS__) \
  BARE_NAME(FORTRAN_##KIND, CAPITALS,                plain,    __VA_ARGS__) \
  NAME(FORTRAN_##KIND,      name##_64_,              suffixed, __VA_ARGS__) \
  BARE_NAME(FORTRAN_##KIND, name##_64,               suffixed, __VA_ARGS__) \
  BARE_NAME(FORTRAN_##KIND, CAPITALS##_64,           suffixed, __VA_ARGS__) \
  NAME(FORTRAN_##KIND,      scipy_##name##_64_,      numpy,    __VA_ARGS__) \
  NAME(FORTRAN_##KIND,      scipy_##name##_,         scipy,    __VA_ARGS__) \
  NAME(CBLAS_##KIND,        cblas_##name##64_,       suffixed, __VA_ARGS__) \
  NAME(CBLAS_##KIND,        cblas_##name##_64,       suffixed, __VA_ARGS__) \
  NAME(CBLAS_##KIND,        scipy_cblas_##name##64_, numpy,    __VA_ARGS__) \
  NAME(CBLAS_##KIND,        scipy_cblas_##name,      scipy,    __VA_ARGS__)

#define BATCH_NAMES(name, Routine, T)                                           \
  NAME(CBLAS_GROUPS,  cblas_##name##_batch,         plain, Routine##Batch,   T) \
  NAME(CBLAS_STRIDED, cblas_##name##_batch_strided, plain, Routine##Strided, T)

//          name           signature  routine  scalars
ALL_NAMES(  sgemm, SGEMM,  GEMM,      kSgemm,  float)
ALL_NAMES(  dgemm, DGEMM,  GEMM,      kDgemm,  double)
ALL_NAMES(  cgemm, CGEMM,  GEMM,      kCgemm,  Complex<float>)
ALL_NAMES(  zgemm, ZGEMM,  GEMM,      kZgemm,  Complex<double>)
ALL_NAMES(  ssyrk, SSYRK,  SYRK,      kSsyrk,  float)
ALL_NAMES(  dsyrk, DSYRK,  SYRK,      kDsyrk,  double)
PLAIN_NAMES(hgemm,         GEMM,      kHgemm,  std::uint16_t)
PLAIN_NAMES(shgemm,        GEMM,      kShgemm, float)
PLAIN_NAMES(sbgemm,        GEMM,      kSbgemm, float)

// oneMKL's names for the last two, and its batches.
NAME(CBLAS_GEMM, cblas_gemm_f16f16f32,   plain, kShgemm, float)
NAME(CBLAS_GEMM, cblas_gemm_bf16bf16f32, plain, kSbgemm, float)
DECLARED_NAME(CBLAS_GROUPS,  cblas_sgemm_batch,         kSgemmBatch,   float)
DECLARED_NAME(CBLAS_STRIDED, cblas_sgemm_batch_strided, kSgemmStrided, float)
BATCH_NAMES(dgemm, kDgemm, double)
BATCH_NAMES(cgemm, kCgemm, Complex<float>)
BATCH_NAMES(zgemm, kZgemm, Complex<double>)
static_assert(__COUNTER__ <= CallerBlas::kMostSymbols);
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace fastgemm
