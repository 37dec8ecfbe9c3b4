/* What programs already built depend on. Rows may be added; changing one needs a new soname. */
#include <fastgemm/fastgemm.h>
#include <stdio.h>

#define VALUE(expression, promised) \
  { #expression, (size_t)(expression), promised }
#define FIELD(type, field, offset, bytes) \
  VALUE(offsetof(type, field), offset), VALUE(sizeof(((type*)0)->field), bytes)
#define OPTION(field, offset, bytes) FIELD(fastgemm_options, field, offset, bytes)
#define PRODUCT(field, offset, bytes) FIELD(fastgemm_product, field, offset, bytes)

static const struct {
  const char* name;
  size_t actual;
  size_t promised;
} kPromises[] = {
    OPTION(size, 0, 8),
    OPTION(stream, 8, 8),
    OPTION(kernel, 16, 8),
    OPTION(workspace_limit, 24, 8),
    OPTION(split_k, 32, 8),
    OPTION(math, 40, 4),
    OPTION(device, 44, 4),
    OPTION(workspace, 48, 8),
    OPTION(workspace_size, 56, 8),
    VALUE(sizeof(fastgemm_options), 64), /* grows with each new field */

    PRODUCT(size, 0, 8),
    PRODUCT(input, 8, 4),
    PRODUCT(output, 12, 4),
    PRODUCT(layout, 16, 4),
    PRODUCT(transa, 20, 4),
    PRODUCT(transb, 24, 4),
    PRODUCT(has_pointers, 28, 4),
    PRODUCT(m, 32, 8),
    PRODUCT(n, 40, 8),
    PRODUCT(k, 48, 8),
    PRODUCT(batch, 56, 8),
    PRODUCT(alpha, 64, 8),
    PRODUCT(beta, 72, 8),
    PRODUCT(a, 80, 8),
    PRODUCT(lda, 88, 8),
    PRODUCT(stride_a, 96, 8),
    PRODUCT(b, 104, 8),
    PRODUCT(ldb, 112, 8),
    PRODUCT(stride_b, 120, 8),
    PRODUCT(c, 128, 8),
    PRODUCT(ldc, 136, 8),
    PRODUCT(stride_c, 144, 8),
    PRODUCT(d, 152, 8),
    PRODUCT(ldd, 160, 8),
    PRODUCT(stride_d, 168, 8),
    PRODUCT(bias, 176, 8),
    PRODUCT(stride_bias, 184, 8),
    PRODUCT(bias_axis, 192, 4),
    PRODUCT(activation, 196, 4),
    VALUE(sizeof(fastgemm_product), 200),

    VALUE(sizeof(fastgemm_half), 2),
    VALUE(sizeof(fastgemm_layout), 4),
    VALUE(sizeof(fastgemm_transpose), 4),
    VALUE(sizeof(fastgemm_type), 4),
    VALUE(sizeof(fastgemm_status), 4),

    VALUE(FASTGEMM_ROW_MAJOR, 101),
    VALUE(FASTGEMM_COL_MAJOR, 102),
    VALUE(FASTGEMM_NO_TRANS, 111),
    VALUE(FASTGEMM_TRANS, 112),
    VALUE(FASTGEMM_CONJ_TRANS, 113),
    VALUE(FASTGEMM_F32, 0),
    VALUE(FASTGEMM_F16, 1),
    VALUE(FASTGEMM_BF16, 2),
    VALUE(FASTGEMM_F64, 3),
    VALUE(FASTGEMM_C32, 4),
    VALUE(FASTGEMM_C64, 5),
    VALUE(FASTGEMM_MATH_DEFAULT, 0),
    VALUE(FASTGEMM_MATH_FP32, 1),
    VALUE(FASTGEMM_MATH_STRICT, 2),
    VALUE(FASTGEMM_MATH_TF32, 3),
    VALUE(FASTGEMM_DEVICE_DEFAULT, 0),
    VALUE(FASTGEMM_DEVICE_AUTO, 1),
    VALUE(FASTGEMM_DEVICE_GPU, 2),
    VALUE(FASTGEMM_DEVICE_CPU, 3),
    VALUE(FASTGEMM_RELU, 1),
    VALUE(FASTGEMM_GELU, 2),
    VALUE(FASTGEMM_BIAS_PER_ROW, 1),
    VALUE(FASTGEMM_SUCCESS, 0),
    VALUE(FASTGEMM_INVALID_ARGUMENT, 1),
    VALUE(FASTGEMM_NOT_SUPPORTED, 2),
    VALUE(FASTGEMM_OUT_OF_MEMORY, 3),
    VALUE(FASTGEMM_DEVICE_ERROR, 4),
    VALUE(FASTGEMM_INTERNAL_ERROR, 5),
};

int main(void) {
  int broken = 0;
  for (size_t i = 0; i < sizeof kPromises / sizeof kPromises[0]; ++i) {
    if (kPromises[i].actual == kPromises[i].promised) continue;
    printf("%s is %zu, not %zu\n", kPromises[i].name, kPromises[i].actual, kPromises[i].promised);
    broken = 1;
  }
  return broken;
}
