/* fastgemm's native interface: C = alpha * op(A) * op(B) + beta * C. C99; needs no CUDA header.
 *
 * Each operand may be ordinary, pinned, managed or device memory. When all are device or managed
 * memory, a call is queued on the stream, returns at once and can be captured in a graph. With any
 * host operand it waits for the stream and returns with C complete. */
#ifndef FASTGEMM_FASTGEMM_H
#define FASTGEMM_FASTGEMM_H

#include <stddef.h>
#include <stdint.h>

#define FASTGEMM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* The enumerations are plain ints, so that CBLAS's constants pass without a cast. */
typedef int fastgemm_layout;
enum { FASTGEMM_ROW_MAJOR = 101, FASTGEMM_COL_MAJOR = 102 };

typedef int fastgemm_transpose;
enum { FASTGEMM_NO_TRANS = 111, FASTGEMM_TRANS = 112, FASTGEMM_CONJ_TRANS = 113 };

typedef int fastgemm_uplo;
enum { FASTGEMM_UPPER = 121, FASTGEMM_LOWER = 122 };

typedef int fastgemm_diag;
enum { FASTGEMM_NON_UNIT = 131, FASTGEMM_UNIT = 132 };

typedef int fastgemm_side;
enum { FASTGEMM_LEFT = 141, FASTGEMM_RIGHT = 142 };

typedef int fastgemm_type;
enum {
  FASTGEMM_F32 = 0,
  FASTGEMM_F16 = 1,
  FASTGEMM_BF16 = 2,
  FASTGEMM_F64 = 3,
  FASTGEMM_C32 = 4, /* two floats, the real part first */
  FASTGEMM_C64 = 5  /* two doubles */
};

typedef int fastgemm_math;
enum {
  FASTGEMM_MATH_DEFAULT = 0, /* as FASTGEMM_MATH says */
  FASTGEMM_MATH_FP32 = 1,    /* FP32 accuracy by the fastest means */
  FASTGEMM_MATH_STRICT = 2,  /* FMA only, or FP64 tensor cores */
  FASTGEMM_MATH_TF32 = 3     /* inputs may be rounded to TF32 */
};

typedef int fastgemm_device;
enum {
  FASTGEMM_DEVICE_DEFAULT = 0, /* as FASTGEMM_DEVICE says */
  FASTGEMM_DEVICE_AUTO = 1,
  FASTGEMM_DEVICE_GPU = 2,
  FASTGEMM_DEVICE_CPU = 3
};

typedef int fastgemm_activation;
enum { FASTGEMM_NO_ACTIVATION = 0, FASTGEMM_RELU = 1, FASTGEMM_GELU = 2 /* by tanh */ };

typedef int fastgemm_bias_axis;
enum { FASTGEMM_BIAS_PER_COLUMN = 0 /* n values */, FASTGEMM_BIAS_PER_ROW = 1 /* m values */ };

typedef int fastgemm_status;
enum {
  FASTGEMM_SUCCESS = 0,
  FASTGEMM_INVALID_ARGUMENT = 1,
  FASTGEMM_NOT_SUPPORTED = 2, /* for example a host operand during graph capture */
  FASTGEMM_OUT_OF_MEMORY = 3,
  FASTGEMM_DEVICE_ERROR = 4,
  FASTGEMM_INTERNAL_ERROR = 5
};

/* The bits of an IEEE binary16 number. */
typedef uint16_t fastgemm_half;

/* Set `size` and zero what you do not need: zero always means the default. */
typedef struct fastgemm_options {
  size_t size;            /* sizeof(fastgemm_options) */
  void* stream;           /* a cudaStream_t; NULL is the legacy default stream */
  const char* kernel;     /* a family or a kernel's name, as for FASTGEMM_KERNEL */
  size_t workspace_limit; /* the most bytes of device scratch memory for this call */
  int64_t split_k;        /* asks for this many slices of k; fewer are used if they do not fit */
  fastgemm_math math;     /* for FP32 and FP64 inputs */
  fastgemm_device device; /* where a call on host memory runs */
  void* workspace;       /* device scratch memory, so that a call on device memory allocates none */
  size_t workspace_size; /* its bytes; with too few, a plan that needs fewer runs */
} fastgemm_options;

FASTGEMM_API fastgemm_status fastgemm_sgemm(fastgemm_layout layout, fastgemm_transpose transa,
                                            fastgemm_transpose transb, int64_t m, int64_t n,
                                            int64_t k, float alpha, const float* a, int64_t lda,
                                            const float* b, int64_t ldb, float beta, float* c,
                                            int64_t ldc, const fastgemm_options* options);

FASTGEMM_API fastgemm_status fastgemm_hgemm(fastgemm_layout layout, fastgemm_transpose transa,
                                            fastgemm_transpose transb, int64_t m, int64_t n,
                                            int64_t k, float alpha, const fastgemm_half* a,
                                            int64_t lda, const fastgemm_half* b, int64_t ldb,
                                            float beta, fastgemm_half* c, int64_t ldc,
                                            const fastgemm_options* options);

FASTGEMM_API fastgemm_status fastgemm_dgemm(fastgemm_layout layout, fastgemm_transpose transa,
                                            fastgemm_transpose transb, int64_t m, int64_t n,
                                            int64_t k, double alpha, const double* a, int64_t lda,
                                            const double* b, int64_t ldb, double beta, double* c,
                                            int64_t ldc, const fastgemm_options* options);

/* As in CBLAS, these two take pointers to their scalars, which lie in host memory. */
FASTGEMM_API fastgemm_status fastgemm_cgemm(fastgemm_layout layout, fastgemm_transpose transa,
                                            fastgemm_transpose transb, int64_t m, int64_t n,
                                            int64_t k, const void* alpha, const void* a,
                                            int64_t lda, const void* b, int64_t ldb,
                                            const void* beta, void* c, int64_t ldc,
                                            const fastgemm_options* options);

FASTGEMM_API fastgemm_status fastgemm_zgemm(fastgemm_layout layout, fastgemm_transpose transa,
                                            fastgemm_transpose transb, int64_t m, int64_t n,
                                            int64_t k, const void* alpha, const void* a,
                                            int64_t lda, const void* b, int64_t ldb,
                                            const void* beta, void* c, int64_t ldc,
                                            const fastgemm_options* options);

/* The general product. A, B and C hold `input`, but a 16-bit one may have an FP32 C. Product i of
 * `batch` starts i strides, in elements, into each operand. A stride of 0 shares A or B among all.
 */
FASTGEMM_API fastgemm_status fastgemm_gemm(
    fastgemm_type input, fastgemm_type output, fastgemm_layout layout, fastgemm_transpose transa,
    fastgemm_transpose transb, int64_t m, int64_t n, int64_t k, float alpha, const void* a,
    int64_t lda, int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b, float beta,
    void* c, int64_t ldc, int64_t stride_c, int64_t batch, const fastgemm_options* options);

/* D = activation(alpha * op(A) * op(B) + beta * C + bias). Set `size`, and zero what you do not
 * need. The library refuses a field that it does not know, unless that is zero. Double and complex
 * products take host scalars, and have no bias, activation or C apart from D. */
typedef struct fastgemm_product {
  size_t size; /* sizeof(fastgemm_product) */
  fastgemm_type input;
  fastgemm_type output;      /* of C, D and the bias */
  fastgemm_layout layout;    /* 0 is FASTGEMM_ROW_MAJOR */
  fastgemm_transpose transa; /* 0 is FASTGEMM_NO_TRANS */
  fastgemm_transpose transb;
  int has_pointers; /* a, b, c and d are arrays with a pointer for each product of the batch */
  int64_t m, n, k;
  int64_t batch;     /* 0 is 1 */
  const void* alpha; /* on the host or the GPU; a float for 16-bit inputs; NULL is 1 */
  const void* beta;  /* the same; NULL is 0 */
  const void* a;
  int64_t lda, stride_a;
  const void* b;
  int64_t ldb, stride_b;
  const void* c; /* NULL is D itself */
  int64_t ldc, stride_c;
  void* d;
  int64_t ldd, stride_d;
  const void* bias;
  int64_t stride_bias;
  fastgemm_bias_axis bias_axis;
  fastgemm_activation activation;
} fastgemm_product;

FASTGEMM_API fastgemm_status fastgemm_matmul(const fastgemm_product* product,
                                             const fastgemm_options* options);

/* The rest of Level 3, with CBLAS's arguments. `type` is FASTGEMM_F32, _F64, _C32 or _C64. A scalar
 * that is passed by its address has that type, and lies in host memory. With a real type, a
 * Hermitian routine is the symmetric one. */

/* One triangle of C = alpha * op(A) * op(B) + beta * C. */
FASTGEMM_API fastgemm_status fastgemm_gemmt(fastgemm_type type, fastgemm_layout layout,
                                            fastgemm_uplo uplo, fastgemm_transpose transa,
                                            fastgemm_transpose transb, int64_t n, int64_t k,
                                            const void* alpha, const void* a, int64_t lda,
                                            const void* b, int64_t ldb, const void* beta, void* c,
                                            int64_t ldc, const fastgemm_options* options);

/* One triangle of C = alpha * op(A) * op(A)^T + beta * C; herk has ^H, and leaves a real diagonal.
 */
FASTGEMM_API fastgemm_status fastgemm_syrk(fastgemm_type type, fastgemm_layout layout,
                                           fastgemm_uplo uplo, fastgemm_transpose trans, int64_t n,
                                           int64_t k, const void* alpha, const void* a, int64_t lda,
                                           const void* beta, void* c, int64_t ldc,
                                           const fastgemm_options* options);
FASTGEMM_API fastgemm_status fastgemm_herk(fastgemm_type type, fastgemm_layout layout,
                                           fastgemm_uplo uplo, fastgemm_transpose trans, int64_t n,
                                           int64_t k, double alpha, const void* a, int64_t lda,
                                           double beta, void* c, int64_t ldc,
                                           const fastgemm_options* options);

/* One triangle of C = alpha * op(A) * op(B)^T + its own transpose + beta * C; her2k has ^H. */
FASTGEMM_API fastgemm_status fastgemm_syr2k(fastgemm_type type, fastgemm_layout layout,
                                            fastgemm_uplo uplo, fastgemm_transpose trans, int64_t n,
                                            int64_t k, const void* alpha, const void* a,
                                            int64_t lda, const void* b, int64_t ldb,
                                            const void* beta, void* c, int64_t ldc,
                                            const fastgemm_options* options);
FASTGEMM_API fastgemm_status fastgemm_her2k(fastgemm_type type, fastgemm_layout layout,
                                            fastgemm_uplo uplo, fastgemm_transpose trans, int64_t n,
                                            int64_t k, const void* alpha, const void* a,
                                            int64_t lda, const void* b, int64_t ldb, double beta,
                                            void* c, int64_t ldc, const fastgemm_options* options);

/* C = alpha * A * B + beta * C, or B * A on the right, from one triangle of a symmetric or
 * Hermitian A. */
FASTGEMM_API fastgemm_status fastgemm_symm(fastgemm_type type, fastgemm_layout layout,
                                           fastgemm_side side, fastgemm_uplo uplo, int64_t m,
                                           int64_t n, const void* alpha, const void* a, int64_t lda,
                                           const void* b, int64_t ldb, const void* beta, void* c,
                                           int64_t ldc, const fastgemm_options* options);
FASTGEMM_API fastgemm_status fastgemm_hemm(fastgemm_type type, fastgemm_layout layout,
                                           fastgemm_side side, fastgemm_uplo uplo, int64_t m,
                                           int64_t n, const void* alpha, const void* a, int64_t lda,
                                           const void* b, int64_t ldb, const void* beta, void* c,
                                           int64_t ldc, const fastgemm_options* options);

/* B = alpha * op(A) * B, or B * op(A) on the right, for a triangular A. trsm has its inverse. */
FASTGEMM_API fastgemm_status fastgemm_trmm(fastgemm_type type, fastgemm_layout layout,
                                           fastgemm_side side, fastgemm_uplo uplo,
                                           fastgemm_transpose trans, fastgemm_diag diag, int64_t m,
                                           int64_t n, const void* alpha, const void* a, int64_t lda,
                                           void* b, int64_t ldb, const fastgemm_options* options);
FASTGEMM_API fastgemm_status fastgemm_trsm(fastgemm_type type, fastgemm_layout layout,
                                           fastgemm_side side, fastgemm_uplo uplo,
                                           fastgemm_transpose trans, fastgemm_diag diag, int64_t m,
                                           int64_t n, const void* alpha, const void* a, int64_t lda,
                                           void* b, int64_t ldb, const fastgemm_options* options);

/* Sets `*bytes` to the workspace_size with which that call of fastgemm_gemm takes its fastest plan.
 * The pointers are not followed, and NULL stands for aligned memory on the current GPU. */
FASTGEMM_API fastgemm_status fastgemm_workspace_size(
    fastgemm_type input, fastgemm_type output, fastgemm_layout layout, fastgemm_transpose transa,
    fastgemm_transpose transb, int64_t m, int64_t n, int64_t k, const void* a, int64_t lda,
    int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b, const void* c, int64_t ldc,
    int64_t stride_c, int64_t batch, const fastgemm_options* options, size_t* bytes);

/* These three describe this thread's latest product, BLAS calls included. The strings are never
 * NULL and last until the thread's next product. */
FASTGEMM_API fastgemm_status fastgemm_last_status(void);
FASTGEMM_API const char* fastgemm_last_error(void);  /* "" after a success */
FASTGEMM_API const char* fastgemm_last_kernel(void); /* "host" for the CPU, "" after a failure */

FASTGEMM_API const char* fastgemm_version(void);

/* The text of `fastgemm info`; starts the GPU. It lasts until this thread asks for it again. */
FASTGEMM_API const char* fastgemm_info(void);

#ifdef __cplusplus
}
#endif

#endif
