// The GEMMs of libfastgemm-cublas.so: a macro for each signature, and then the table.
#include "api/offer.h"
#include "cublas/exported.h"
#include "cublas/gemm.h"
#include "cublas/lt_matmul.h"
#include "cublas/preferences.h"
#include "cublas/workspaces.h"

namespace fastgemm::cublas {

namespace {

template <class Original>
Status serve_gemm(const Library& library, const char* name, const Gemm& gemm,
                  const Original& original) {
  if (library.is_reentered() || (is_small(gemm) && fastgemm_private_waives_offer()))
    return original();
  return serve(library, name, gemm, original);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): their arguments are names and types

constexpr int kFirstSlot = kFirstExportedSlot;

// What every GEMM starts with, as parameters and as arguments.
#define HEAD(Int) Handle handle, int transa, int transb, Int m, Int n, Int k, const void *alpha
#define THE_HEAD handle, transa, transb, m, n, k, alpha

#define GEMM(name, Int, type, compute)                                                            \
  EXPORTED name(HEAD(Int), const void* a, Int lda, const void* b, Int ldb, const void* beta,      \
                void* c, Int ldc) {                                                               \
    BIND_ORIGINAL(name, THE_HEAD, a, lda, b, ldb, beta, c, ldc);                                  \
    return serve_gemm(                                                                            \
        library, #name,                                                                           \
        Gemm{THE_HEAD, {a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}, compute}, original); \
  }

#define BATCHED(name, Int, type, compute)                                                    \
  EXPORTED name(HEAD(Int), const void* a, Int lda, const void* b, Int ldb, const void* beta, \
                void* c, Int ldc, Int batch) {                                               \
    BIND_ORIGINAL(name, THE_HEAD, a, lda, b, ldb, beta, c, ldc, batch);                      \
    return serve_gemm(library, #name,                                                        \
                      Gemm{THE_HEAD,                                                         \
                           {a, type, lda},                                                   \
                           {b, type, ldb},                                                   \
                           beta,                                                             \
                           {c, type, ldc},                                                   \
                           compute,                                                          \
                           kDefaultAlgorithm,                                                \
                           batch,                                                            \
                           true},                                                            \
                      original);                                                             \
  }

#define STRIDED(name, Int, type, compute)                                                         \
  EXPORTED name(HEAD(Int), const void* a, Int lda, std::int64_t stride_a, const void* b, Int ldb, \
                std::int64_t stride_b, const void* beta, void* c, Int ldc, std::int64_t stride_c, \
                Int batch) {                                                                      \
    BIND_ORIGINAL(name, THE_HEAD, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c,     \
                  batch);                                                                         \
    return serve_gemm(library, #name,                                                             \
                      Gemm{THE_HEAD,                                                              \
                           {a, type, lda, stride_a},                                              \
                           {b, type, ldb, stride_b},                                              \
                           beta,                                                                  \
                           {c, type, ldc, stride_c},                                              \
                           compute,                                                               \
                           kDefaultAlgorithm,                                                     \
                           batch},                                                                \
                      original);                                                                  \
  }

#define TYPED(name, Int, compute)                                                                  \
  EXPORTED name(HEAD(Int), const void* a, int type_a, Int lda, const void* b, int type_b, Int ldb, \
                const void* beta, void* c, int type_c, Int ldc) {                                  \
    BIND_ORIGINAL(name, THE_HEAD, a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc);           \
    return serve_gemm(                                                                             \
        library, #name,                                                                            \
        Gemm{THE_HEAD, {a, type_a, lda}, {b, type_b, ldb}, beta, {c, type_c, ldc}, compute},       \
        original);                                                                                 \
  }

#define EX(name, Int)                                                                              \
  EXPORTED name(HEAD(Int), const void* a, int type_a, Int lda, const void* b, int type_b, Int ldb, \
                const void* beta, void* c, int type_c, Int ldc, int compute, int algorithm) {      \
    BIND_ORIGINAL(name, THE_HEAD, a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc, compute,   \
                  algorithm);                                                                      \
    return serve_gemm(library, #name,                                                              \
                      Gemm{THE_HEAD,                                                               \
                           {a, type_a, lda},                                                       \
                           {b, type_b, ldb},                                                       \
                           beta,                                                                   \
                           {c, type_c, ldc},                                                       \
                           compute,                                                                \
                           algorithm},                                                             \
                      original);                                                                   \
  }

#define BATCHED_EX(name, Int)                                                                      \
  EXPORTED name(HEAD(Int), const void* a, int type_a, Int lda, const void* b, int type_b, Int ldb, \
                const void* beta, void* c, int type_c, Int ldc, Int batch, int compute,            \
                int algorithm) {                                                                   \
    BIND_ORIGINAL(name, THE_HEAD, a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc, batch,     \
                  compute, algorithm);                                                             \
    return serve_gemm(library, #name,                                                              \
                      Gemm{THE_HEAD,                                                               \
                           {a, type_a, lda},                                                       \
                           {b, type_b, ldb},                                                       \
                           beta,                                                                   \
                           {c, type_c, ldc},                                                       \
                           compute,                                                                \
                           algorithm,                                                              \
                           batch,                                                                  \
                           true},                                                                  \
                      original);                                                                   \
  }

#define STRIDED_EX(name, Int)                                                                  \
  EXPORTED name(HEAD(Int), const void* a, int type_a, Int lda, std::int64_t stride_a,          \
                const void* b, int type_b, Int ldb, std::int64_t stride_b, const void* beta,   \
                void* c, int type_c, Int ldc, std::int64_t stride_c, Int batch, int compute,   \
                int algorithm) {                                                               \
    BIND_ORIGINAL(name, THE_HEAD, a, type_a, lda, stride_a, b, type_b, ldb, stride_b, beta, c, \
                  type_c, ldc, stride_c, batch, compute, algorithm);                           \
    return serve_gemm(library, #name,                                                          \
                      Gemm{THE_HEAD,                                                           \
                           {a, type_a, lda, stride_a},                                         \
                           {b, type_b, ldb, stride_b},                                         \
                           beta,                                                               \
                           {c, type_c, ldc, stride_c},                                         \
                           compute,                                                            \
                           algorithm,                                                          \
                           batch},                                                             \
                      original);                                                               \
  }

// clang-format off
BOTH_WIDTHS(GEMM,       cublasSgemm_v2,            kR32F, kCompute32F)
BOTH_WIDTHS(BATCHED,    cublasSgemmBatched,        kR32F, kCompute32F)
BOTH_WIDTHS(STRIDED,    cublasSgemmStridedBatched, kR32F, kCompute32F)
BOTH_WIDTHS(GEMM,       cublasHgemm,               kR16F, kCompute16F)
BOTH_WIDTHS(BATCHED,    cublasHgemmBatched,        kR16F, kCompute16F)
BOTH_WIDTHS(STRIDED,    cublasHgemmStridedBatched, kR16F, kCompute16F)
BOTH_WIDTHS(GEMM,       cublasCgemm_v2,            kC32F, kCompute32F)
BOTH_WIDTHS(BATCHED,    cublasCgemmBatched,        kC32F, kCompute32F)
BOTH_WIDTHS(STRIDED,    cublasCgemmStridedBatched, kC32F, kCompute32F)
BOTH_WIDTHS(GEMM,       cublasDgemm_v2,            kR64F, kCompute64F)
BOTH_WIDTHS(BATCHED,    cublasDgemmBatched,        kR64F, kCompute64F)
BOTH_WIDTHS(STRIDED,    cublasDgemmStridedBatched, kR64F, kCompute64F)
BOTH_WIDTHS(GEMM,       cublasZgemm_v2,            kC64F, kCompute64F)
BOTH_WIDTHS(BATCHED,    cublasZgemmBatched,        kC64F, kCompute64F)
BOTH_WIDTHS(STRIDED,    cublasZgemmStridedBatched, kC64F, kCompute64F)
BOTH_WIDTHS(TYPED,      cublasSgemmEx,                    kR32F)
BOTH_WIDTHS(EX,         cublasGemmEx)
BOTH_WIDTHS(BATCHED_EX, cublasGemmBatchedEx)
BOTH_WIDTHS(STRIDED_EX, cublasGemmStridedBatchedEx)
// clang-format on

EXPORTED cublasLtMatmul(Handle handle, Descriptor matmul, const void* alpha, const void* a,
                        Descriptor of_a, const void* b, Descriptor of_b, const void* beta,
                        const void* c, Descriptor of_c, void* d, Descriptor of_d,
                        const void* algorithm, void* workspace, std::size_t bytes, void* stream) {
  BIND_ORIGINAL(cublasLtMatmul, handle, matmul, alpha, a, of_a, b, of_b, beta, c, of_c, d, of_d,
                algorithm, workspace, bytes, stream);
  const LtMatmul call{handle,    matmul,    alpha,     {a, of_a}, {b, of_b}, beta,
                      {c, of_c}, {d, of_d}, algorithm, workspace, bytes,     stream};
  if (library.is_reentered() || (is_small(library, call) && fastgemm_private_waives_offer()))
    return original();
  const Metered metered(library, handle, stream);
  return run(library, kOriginal.name, call, original);
}

EXPORTED cublasLtMatmulAlgoGetHeuristic(Handle handle, Descriptor matmul, Descriptor of_a,
                                        Descriptor of_b, Descriptor of_c, Descriptor of_d,
                                        Descriptor preference, int wanted, HeuristicResult* results,
                                        int* count) {
  BIND_ORIGINAL(cublasLtMatmulAlgoGetHeuristic, handle, matmul, of_a, of_b, of_c, of_d, preference,
                wanted, results, count);
  const Status status = original();
  if (status != kSuccess || count == nullptr) return status;
  const std::span found(results, static_cast<std::size_t>(*count));
  remember_algorithms(library, preference, found);
  ask_xla_for_workspace(library, preference, found);
  return status;
}

// These three only watch the handle's workspace.
EXPORTED cublasSetWorkspace_v2(Handle handle, void* workspace, std::size_t bytes) {
  BIND_ORIGINAL(cublasSetWorkspace_v2, handle, workspace, bytes);
  const Status status = original();
  if (status == kSuccess) set_has_tiny_workspace(handle, is_tiny_workspace(bytes));
  return status;
}

EXPORTED cublasSetStream_v2(Handle handle, void* stream) {
  BIND_ORIGINAL(cublasSetStream_v2, handle, stream);
  set_has_tiny_workspace(handle, false);  // cuBLAS goes back to its own
  return original();
}

EXPORTED cublasDestroy_v2(Handle handle) {
  BIND_ORIGINAL(cublasDestroy_v2, handle);
  set_has_tiny_workspace(handle, false);
  return original();
}

static_assert(kFirstSlot + __COUNTER__ <= kFirstLevel3Slot);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace fastgemm::cublas
