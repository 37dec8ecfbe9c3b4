/* Stands in for cuBLAS where there is no GPU. It keeps a handle's modes, and records each GEMM's
 * arguments instead of multiplying. MAJOR is its version. */
#include "cublas/stand_in.h"

#include <stdlib.h>

typedef struct {
  void* stream;
  int math, pointer_mode, sm_count;
} Handle;

static StandInCall last;

const StandInCall* stand_in_last_call(void) { return &last; }

int cublasGetProperty(int property, int* value) {
  *value = property == 0 ? MAJOR : 0;
  return 0;
}

int cublasCreate_v2(Handle** handle) { return (*handle = calloc(1, sizeof **handle)) == NULL; }

int cublasDestroy_v2(Handle* handle) {
  free(handle);
  return 0;
}

int cublasSetWorkspace_v2(Handle* handle) { return handle == NULL; }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MODE(name, Type, field)                      \
  int cublasSet##name(Handle* handle, Type value) {  \
    if (handle != NULL) handle->field = value;       \
    return handle == NULL;                           \
  }                                                  \
  int cublasGet##name(Handle* handle, Type* value) { \
    if (handle != NULL) *value = handle->field;      \
    return handle == NULL;                           \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
MODE(Stream_v2, void*, stream)
MODE(MathMode, int, math)
MODE(PointerMode_v2, int, pointer_mode)
MODE(SmCountTarget, int, sm_count)

/* Every argument of these is an integer or a pointer, so one signature takes them all. */
#define PARAMETERS                                                                                \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, \
      long m, long n, long o, long p, long q, long r, long s, long t, long u, long v, long w
#define RECORDER(name)                                                               \
  int name(PARAMETERS) {                                                             \
    last = (StandInCall){#name, last.count + 1, {a, b, c, d, e, f, g, h, i, j, k, l, \
                                                 m, n, o, p, q, r, s, t, u, v, w}};  \
    return RESULT;                                                                   \
  }
#define BOTH_WIDTHS(name) RECORDER(name) RECORDER(name##_64)
BOTH_WIDTHS(cublasSgemm_v2)
BOTH_WIDTHS(cublasSgemmBatched)
BOTH_WIDTHS(cublasSgemmStridedBatched)
BOTH_WIDTHS(cublasCgemm_v2)
BOTH_WIDTHS(cublasCgemmBatched)
BOTH_WIDTHS(cublasCgemmStridedBatched)
BOTH_WIDTHS(cublasDgemm_v2)
BOTH_WIDTHS(cublasDgemmBatched)
BOTH_WIDTHS(cublasDgemmStridedBatched)
BOTH_WIDTHS(cublasZgemm_v2)
BOTH_WIDTHS(cublasZgemmBatched)
BOTH_WIDTHS(cublasZgemmStridedBatched)
BOTH_WIDTHS(cublasHgemm)
BOTH_WIDTHS(cublasHgemmBatched)
BOTH_WIDTHS(cublasHgemmStridedBatched)
BOTH_WIDTHS(cublasSgemmEx)
BOTH_WIDTHS(cublasGemmEx)
BOTH_WIDTHS(cublasGemmBatchedEx)
BOTH_WIDTHS(cublasGemmStridedBatchedEx)
// clang-format off
#define OF_ANY_TYPE(X) \
  BOTH_WIDTHS(cublas##X##syrk_v2) BOTH_WIDTHS(cublas##X##syr2k_v2) BOTH_WIDTHS(cublas##X##syrkx) \
  BOTH_WIDTHS(cublas##X##symm_v2) BOTH_WIDTHS(cublas##X##trmm_v2) BOTH_WIDTHS(cublas##X##trsm_v2) \
  BOTH_WIDTHS(cublas##X##trsmBatched)
#define OF_COMPLEX_TYPE(X) OF_ANY_TYPE(X) \
  BOTH_WIDTHS(cublas##X##herk_v2) BOTH_WIDTHS(cublas##X##her2k_v2) BOTH_WIDTHS(cublas##X##herkx) \
  BOTH_WIDTHS(cublas##X##hemm_v2)
// clang-format on
OF_ANY_TYPE(S)
OF_ANY_TYPE(D)
OF_COMPLEX_TYPE(C)
OF_COMPLEX_TYPE(Z)
RECORDER(cublasLtMatmul)

int cublasLtCreate(Handle** handle) { return cublasCreate_v2(handle); }
int cublasLtDestroy(Handle* handle) { return cublasDestroy_v2(handle); }

/* Each answer is a new algorithm, and only those are supported. */
int cublasLtMatmulAlgoGetHeuristic(long a, long b, long c, long d, long e, long f, long preference,
                                   int wanted, long* result, int* count) {
  static long answers;
  (void)a, (void)b, (void)c, (void)d, (void)e, (void)f, (void)preference, (void)wanted;
  *result = ++answers;
  *count = 1;
  return 0;
}

int cublasLtMatmulAlgoCheck(long a, long b, long c, long d, long e, long f, const long* algorithm) {
  (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
  return *algorithm != 0 ? 0 : 15;
}

/* As cuBLAS's own routines do, it calls a name that fastgemm has taken. */
int stand_in_call_back(int (*function)(PARAMETERS), const long* x) {
  const volatile int status =
      function(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12],
               x[13], x[14], x[15], x[16], x[17], x[18], x[19], x[20], x[21], x[22]);
  return status;
}
