// The other routines of libfastgemm-cublas.so: a macro for each signature, and then the table.
#include "cublas/exported.h"
#include "cublas/level3.h"

namespace fastgemm::cublas {

constexpr int kFirstSlot = kFirstLevel3Slot;

// NOLINTBEGIN(bugprone-macro-parentheses): their arguments are names and types

#define RANK_K(name, Int, type, SIGNATURE)                                           \
  EXPORTED name(Handle handle, int uplo, int trans, Int n, Int k, const void* alpha, \
                const void* a, Int lda, const void* beta, void* c, Int ldc) {        \
    BIND_ORIGINAL(name, handle, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);     \
    return serve(library, #name,                                                     \
                 Level3{handle,                                                      \
                        {.signature = Signature::SIGNATURE,                          \
                         .input = FASTGEMM_##type,                                   \
                         .transa = trans,                                            \
                         .n = n,                                                     \
                         .k = k,                                                     \
                         .a = a,                                                     \
                         .lda = lda,                                                 \
                         .c = c,                                                     \
                         .ldc = ldc,                                                 \
                         .uplo = uplo},                                              \
                        alpha,                                                       \
                        beta},                                                       \
                 original);                                                          \
  }

#define RANK_2K(name, Int, type, SIGNATURE, is_herkx)                                      \
  EXPORTED name(Handle handle, int uplo, int trans, Int n, Int k, const void* alpha,       \
                const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c, \
                Int ldc) {                                                                 \
    BIND_ORIGINAL(name, handle, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);   \
    return serve(library, #name,                                                           \
                 Level3{handle,                                                            \
                        {.signature = Signature::SIGNATURE,                                \
                         .input = FASTGEMM_##type,                                         \
                         .transa = trans,                                                  \
                         .n = n,                                                           \
                         .k = k,                                                           \
                         .a = a,                                                           \
                         .lda = lda,                                                       \
                         .b = b,                                                           \
                         .ldb = ldb,                                                       \
                         .c = c,                                                           \
                         .ldc = ldc,                                                       \
                         .uplo = uplo,                                                     \
                         .has_real_diagonal = is_herkx},                                   \
                        alpha,                                                             \
                        beta},                                                             \
                 original);                                                                \
  }

#define SYMMETRIC(name, Int, type, SIGNATURE)                                                      \
  EXPORTED name(Handle handle, int side, int uplo, Int m, Int n, const void* alpha, const void* a, \
                Int lda, const void* b, Int ldb, const void* beta, void* c, Int ldc) {             \
    BIND_ORIGINAL(name, handle, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);            \
    return serve(library, #name,                                                                   \
                 Level3{handle,                                                                    \
                        {.signature = Signature::SIGNATURE,                                        \
                         .input = FASTGEMM_##type,                                                 \
                         .m = m,                                                                   \
                         .n = n,                                                                   \
                         .a = a,                                                                   \
                         .lda = lda,                                                               \
                         .b = b,                                                                   \
                         .ldb = ldb,                                                               \
                         .c = c,                                                                   \
                         .ldc = ldc,                                                               \
                         .side = side,                                                             \
                         .uplo = uplo},                                                            \
                        alpha,                                                                     \
                        beta},                                                                     \
                 original);                                                                        \
  }

#define MULTIPLY(name, Int, type)                                                              \
  EXPORTED name(Handle handle, int side, int uplo, int trans, int diag, Int m, Int n,          \
                const void* alpha, const void* a, Int lda, const void* b, Int ldb, void* c,    \
                Int ldc) {                                                                     \
    BIND_ORIGINAL(name, handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb, c, ldc); \
    return serve(library, #name,                                                               \
                 Level3{handle,                                                                \
                        {.signature = Signature::TRMM,                                         \
                         .input = FASTGEMM_##type,                                             \
                         .transa = trans,                                                      \
                         .m = m,                                                               \
                         .n = n,                                                               \
                         .a = a,                                                               \
                         .lda = lda,                                                           \
                         .b = b,                                                               \
                         .ldb = ldb,                                                           \
                         .c = c,                                                               \
                         .ldc = ldc,                                                           \
                         .side = side,                                                         \
                         .uplo = uplo,                                                         \
                         .diag = diag},                                                        \
                        alpha},                                                                \
                 original);                                                                    \
  }

#define SOLVE(name, Int, type)                                                         \
  EXPORTED name(Handle handle, int side, int uplo, int trans, int diag, Int m, Int n,  \
                const void* alpha, const void* a, Int lda, void* b, Int ldb) {         \
    BIND_ORIGINAL(name, handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb); \
    return serve(library, #name,                                                       \
                 Level3{handle,                                                        \
                        {.signature = Signature::TRSM,                                 \
                         .input = FASTGEMM_##type,                                     \
                         .transa = trans,                                              \
                         .m = m,                                                       \
                         .n = n,                                                       \
                         .a = a,                                                       \
                         .lda = lda,                                                   \
                         .b = b,                                                       \
                         .ldb = ldb,                                                   \
                         .c = b,                                                       \
                         .ldc = ldb,                                                   \
                         .side = side,                                                 \
                         .uplo = uplo,                                                 \
                         .diag = diag},                                                \
                        alpha},                                                        \
                 original);                                                            \
  }

#define SOLVE_BATCH(name, Int, type)                                                          \
  EXPORTED name(Handle handle, int side, int uplo, int trans, int diag, Int m, Int n,         \
                const void* alpha, const void* a, Int lda, void* b, Int ldb, Int batch) {     \
    BIND_ORIGINAL(name, handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb, batch); \
    return serve(library, #name,                                                              \
                 Level3{handle,                                                               \
                        {.signature = Signature::TRSM,                                        \
                         .input = FASTGEMM_##type,                                            \
                         .transa = trans,                                                     \
                         .m = m,                                                              \
                         .n = n,                                                              \
                         .a = a,                                                              \
                         .lda = lda,                                                          \
                         .b = b,                                                              \
                         .ldb = ldb,                                                          \
                         .c = b,                                                              \
                         .ldc = ldb,                                                          \
                         .batch = batch,                                                      \
                         .side = side,                                                        \
                         .uplo = uplo,                                                        \
                         .diag = diag,                                                        \
                         .has_pointers = true},                                               \
                        alpha},                                                               \
                 original);                                                                   \
  }

// clang-format off
#define OF_ANY_TYPE(X, type)                                         \
  BOTH_WIDTHS(RANK_K,      cublas##X##syrk_v2,     type, SYRK)         \
  BOTH_WIDTHS(RANK_2K,     cublas##X##syr2k_v2,    type, SYR2K, false) \
  BOTH_WIDTHS(RANK_2K,     cublas##X##syrkx,       type, GEMMT, false) \
  BOTH_WIDTHS(SYMMETRIC,   cublas##X##symm_v2,     type, SYMM)         \
  BOTH_WIDTHS(MULTIPLY,    cublas##X##trmm_v2,     type)               \
  BOTH_WIDTHS(SOLVE,       cublas##X##trsm_v2,     type)               \
  BOTH_WIDTHS(SOLVE_BATCH, cublas##X##trsmBatched, type)

#define OF_COMPLEX_TYPE(X, type)                                       \
  OF_ANY_TYPE(X, type)                                                 \
  BOTH_WIDTHS(RANK_K,      cublas##X##herk_v2,     type, HERK)         \
  BOTH_WIDTHS(RANK_2K,     cublas##X##her2k_v2,    type, HER2K, false) \
  BOTH_WIDTHS(RANK_2K,     cublas##X##herkx,       type, GEMMT, true)  \
  BOTH_WIDTHS(SYMMETRIC,   cublas##X##hemm_v2,     type, HEMM)
// clang-format on

OF_ANY_TYPE(S, F32)
OF_ANY_TYPE(D, F64)
OF_COMPLEX_TYPE(C, C32)
OF_COMPLEX_TYPE(Z, C64)

static_assert(kFirstSlot + __COUNTER__ <= kSlots);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace fastgemm::cublas
