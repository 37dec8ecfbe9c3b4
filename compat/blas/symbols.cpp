// Defines the symbols of symbols.inc, with a macro for each form of arguments.
// Fortran's hidden string lengths are never read, since C callers leave them out.
#include <tuple>

#include "blas/batches.h"
#include "blas/caller.h"
#include "core/unaligned.h"
#include "loader/forwarder.h"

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

// The type of alpha and beta, by that of C. oneMKL passes a half as its bits.
template <const Symbol& kSymbol>
using ScalarOf = std::tuple_element_t<
    kSymbol.routine.output,
    std::tuple<float, std::uint16_t, std::uint16_t, double, Complex<float>, Complex<double>>>;

constexpr Batch batch_of(std::string_view form) {
  if (form == "CBLAS_GROUPS") return Batch::groups;
  return form == "CBLAS_STRIDED" ? Batch::strided : Batch::none;
}

template <class T>
using InCblas = std::conditional_t<kIsComplex<T>, const T*, T>;

template <class T>
using RealOf = decltype(T::re);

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

// Repeats a call to another function like `ours`. Fortran's string lengths follow its
// arguments, and a C function ignores them.
template <class... Arguments>
auto original(void (* /*ours*/)(Arguments...), Arguments... arguments) {
  return [=](void* function) {
    using Length = std::size_t;
    reinterpret_cast<void (*)(Arguments..., Length, Length, Length, Length)>(function)(arguments...,
                                                                                       1, 1, 1, 1);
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

#define CBLAS_GEMMT(function, symbol, T)                                                         \
  void function(int layout, int uplo, int transa, int transb, BlasInt n, BlasInt k,              \
                InCblas<T> alpha, const void* a, BlasInt lda, const void* b, BlasInt ldb,        \
                InCblas<T> beta, void* c, BlasInt ldc) {                                         \
    const Caller caller(symbol, __builtin_return_address(0));                                    \
    caller.run(                                                                                  \
        gemm_call(caller, layout, n, n, k, scalar(alpha), a, lda, b, ldb, scalar(beta), c, ldc), \
        {.are_letters = false, .uplo = uplo, .transa = transa, .transb = transb},                \
        original(function, layout, uplo, transa, transb, n, k, alpha, a, lda, b, ldb, beta, c,   \
                 ldc));                                                                          \
  }

#define FORTRAN_GEMMT(function, symbol, T)                                                        \
  void function(const char* uplo, const char* transa, const char* transb, BlasInts n, BlasInts k, \
                const T* alpha, const void* a, BlasInts lda, const void* b, BlasInts ldb,         \
                const T* beta, void* c, BlasInts ldc) {                                           \
    const Caller caller(symbol, __builtin_return_address(0));                                     \
    caller.run(                                                                                   \
        gemm_call(caller, FASTGEMM_COL_MAJOR, n, n, k, scalar(alpha), a, lda, b, ldb,             \
                  scalar(beta), c, ldc),                                                          \
        {.are_letters = true, .uplo = *uplo, .transa = *transa, .transb = *transb},               \
        original(function, uplo, transa, transb, n, k, alpha, a, lda, b, ldb, beta, c, ldc));     \
  }

// Here T is the type of the scalars.
#define CBLAS_SYRK(function, symbol, T)                                                          \
  void function(int layout, int uplo, int transa, BlasInt n, BlasInt k, InCblas<T> alpha,        \
                const void* a, BlasInt lda, InCblas<T> beta, void* c, BlasInt ldc) {             \
    const Caller caller(symbol, __builtin_return_address(0));                                    \
    caller.run(                                                                                  \
        gemm_call(caller, layout, n, n, k, scalar(alpha), a, lda, a, lda, scalar(beta), c, ldc), \
        {.are_letters = false, .uplo = uplo, .transa = transa},                                  \
        original(function, layout, uplo, transa, n, k, alpha, a, lda, beta, c, ldc));            \
  }

#define FORTRAN_SYRK(function, symbol, T)                                                     \
  void function(const char* uplo, const char* transa, BlasInts n, BlasInts k, const T* alpha, \
                const void* a, BlasInts lda, const T* beta, void* c, BlasInts ldc) {          \
    const Caller caller(symbol, __builtin_return_address(0));                                 \
    caller.run(gemm_call(caller, FASTGEMM_COL_MAJOR, n, n, k, scalar(alpha), a, lda, a, lda,  \
                         scalar(beta), c, ldc),                                               \
               {.are_letters = true, .uplo = *uplo, .transa = *transa},                       \
               original(function, uplo, transa, n, k, alpha, a, lda, beta, c, ldc));          \
  }

#define CBLAS_RANK_2K(function, symbol, T, Beta)                                                 \
  void function(int layout, int uplo, int transa, BlasInt n, BlasInt k, InCblas<T> alpha,        \
                const void* a, BlasInt lda, const void* b, BlasInt ldb, InCblas<Beta> beta,      \
                void* c, BlasInt ldc) {                                                          \
    const Caller caller(symbol, __builtin_return_address(0));                                    \
    caller.run(                                                                                  \
        gemm_call(caller, layout, n, n, k, scalar(alpha), a, lda, b, ldb, scalar(beta), c, ldc), \
        {.are_letters = false, .uplo = uplo, .transa = transa},                                  \
        original(function, layout, uplo, transa, n, k, alpha, a, lda, b, ldb, beta, c, ldc));    \
  }

#define FORTRAN_RANK_2K(function, symbol, T, Beta)                                            \
  void function(const char* uplo, const char* transa, BlasInts n, BlasInts k, const T* alpha, \
                const void* a, BlasInts lda, const void* b, BlasInts ldb, const Beta* beta,   \
                void* c, BlasInts ldc) {                                                      \
    const Caller caller(symbol, __builtin_return_address(0));                                 \
    caller.run(gemm_call(caller, FASTGEMM_COL_MAJOR, n, n, k, scalar(alpha), a, lda, b, ldb,  \
                         scalar(beta), c, ldc),                                               \
               {.are_letters = true, .uplo = *uplo, .transa = *transa},                       \
               original(function, uplo, transa, n, k, alpha, a, lda, b, ldb, beta, c, ldc));  \
  }

#define CBLAS_SYMM(function, symbol, T)                                                           \
  void function(int layout, int side, int uplo, BlasInt m, BlasInt n, InCblas<T> alpha,           \
                const void* a, BlasInt lda, const void* b, BlasInt ldb, InCblas<T> beta, void* c, \
                BlasInt ldc) {                                                                    \
    const Caller caller(symbol, __builtin_return_address(0));                                     \
    caller.run(                                                                                   \
        gemm_call(caller, layout, m, n, n, scalar(alpha), a, lda, b, ldb, scalar(beta), c, ldc),  \
        {.are_letters = false, .side = side, .uplo = uplo},                                       \
        original(function, layout, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc));       \
  }

#define FORTRAN_SYMM(function, symbol, T)                                                         \
  void function(const char* side, const char* uplo, BlasInts m, BlasInts n, const T* alpha,       \
                const void* a, BlasInts lda, const void* b, BlasInts ldb, const T* beta, void* c, \
                BlasInts ldc) {                                                                   \
    const Caller caller(symbol, __builtin_return_address(0));                                     \
    caller.run(gemm_call(caller, FASTGEMM_COL_MAJOR, m, n, n, scalar(alpha), a, lda, b, ldb,      \
                         scalar(beta), c, ldc),                                                   \
               {.are_letters = true, .side = *side, .uplo = *uplo},                               \
               original(function, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc));        \
  }

#define CBLAS_TRMM(function, symbol, T)                                                            \
  void function(int layout, int side, int uplo, int transa, int diag, BlasInt m, BlasInt n,        \
                InCblas<T> alpha, const void* a, BlasInt lda, void* b, BlasInt ldb) {              \
    const Caller caller(symbol, __builtin_return_address(0));                                      \
    caller.run(gemm_call(caller, layout, m, n, n, scalar(alpha), a, lda, b, ldb, 0, b, ldb),       \
               {.are_letters = false, .side = side, .uplo = uplo, .transa = transa, .diag = diag}, \
               original(function, layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb)); \
  }

#define FORTRAN_TRMM(function, symbol, T)                                                         \
  void function(const char* side, const char* uplo, const char* transa, const char* diag,         \
                BlasInts m, BlasInts n, const T* alpha, const void* a, BlasInts lda, void* b,     \
                BlasInts ldb) {                                                                   \
    const Caller caller(symbol, __builtin_return_address(0));                                     \
    caller.run(                                                                                   \
        gemm_call(caller, FASTGEMM_COL_MAJOR, m, n, n, scalar(alpha), a, lda, b, ldb, 0, b, ldb), \
        {.are_letters = true, .side = *side, .uplo = *uplo, .transa = *transa, .diag = *diag},    \
        original(function, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb));               \
  }

#define CBLAS_HERK(function, symbol, T) CBLAS_SYRK(function, symbol, RealOf<T>)
#define CBLAS_SYR2K(function, symbol, T) CBLAS_RANK_2K(function, symbol, T, T)
#define CBLAS_HER2K(function, symbol, T) CBLAS_RANK_2K(function, symbol, T, RealOf<T>)
#define CBLAS_HEMM CBLAS_SYMM
#define CBLAS_TRSM CBLAS_TRMM
#define FORTRAN_HERK(function, symbol, T) FORTRAN_SYRK(function, symbol, RealOf<T>)
#define FORTRAN_SYR2K(function, symbol, T) FORTRAN_RANK_2K(function, symbol, T, T)
#define FORTRAN_HER2K(function, symbol, T) FORTRAN_RANK_2K(function, symbol, T, RealOf<T>)
#define FORTRAN_HEMM FORTRAN_SYMM
#define FORTRAN_TRSM FORTRAN_TRMM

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

#define DESCRIBE(symbol, name, routine, FORM, spelling, ...)                             \
  constexpr Symbol symbol{#name, Spelling::spelling, kRoutines[routine_named(#routine)], \
                          batch_of(#FORM), __VA_ARGS__};

#define SYMBOL(name, routine, FORM, spelling)                            \
  DESCRIBE(symbol_of_##name, name, routine, FORM, spelling, __COUNTER__) \
  extern "C" FASTGEMM_API FORM(name, symbol_of_##name, ScalarOf<symbol_of_##name>)

#define DECLARED(name, routine, FORM, spelling)                                     \
  DESCRIBE(lp64_##name, name, routine, FORM, spelling, symbol_of_##name.slot, true) \
  extern "C" FASTGEMM_API FORM(fastgemm_##name, lp64_##name, ScalarOf<lp64_##name>)

#define BARE(name, routine, FORM, spelling)                                          \
  DESCRIBE(symbol_of_##name, name, routine, FORM, spelling, __COUNTER__)             \
  static FORM(serve_##name, symbol_of_##name, ScalarOf<symbol_of_##name>) extern "C" \
      [[gnu::used]] void* target_of_##name(const void* return_address) {             \
    return target_of_bare_name(symbol_of_##name, return_address,                     \
                               reinterpret_cast<void*>(serve_##name));               \
  }                                                                                  \
  FASTGEMM_FORWARDER(name, target_of_##name)

#include "blas/symbols.inc"
static_assert(__COUNTER__ <= CallerBlas::kMostSymbols);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace fastgemm
