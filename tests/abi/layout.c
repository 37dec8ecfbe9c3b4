/* What programs already built depend on. Rows may be added; changing one needs a new soname. */
#include <fastgemm/fastgemm.h>
#include <stdio.h>

#define VALUE(expression, promised) \
  { #expression, (size_t)(expression), promised }
#define OPTION(field, offset, bytes)                \
  VALUE(offsetof(fastgemm_options, field), offset), \
      VALUE(sizeof(((fastgemm_options*)0)->field), bytes)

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

    VALUE(sizeof(fastgemm_half), 2),
    VALUE(sizeof(fastgemm_layout), 4),
    VALUE(sizeof(fastgemm_transpose), 4),
    VALUE(sizeof(fastgemm_type), 4),
    VALUE(sizeof(fastgemm_status), 4),

    VALUE(FASTGEMM_ROW_MAJOR, 101),
    VALUE(FASTGEMM_COL_MAJOR, 102),
    VALUE(FASTGEMM_NO_TRANS, 111),
    VALUE(FASTGEMM_TRANS, 112),
    VALUE(FASTGEMM_F32, 0),
    VALUE(FASTGEMM_F16, 1),
    VALUE(FASTGEMM_BF16, 2),
    VALUE(FASTGEMM_MATH_DEFAULT, 0),
    VALUE(FASTGEMM_MATH_FP32, 1),
    VALUE(FASTGEMM_MATH_STRICT, 2),
    VALUE(FASTGEMM_MATH_TF32, 3),
    VALUE(FASTGEMM_DEVICE_DEFAULT, 0),
    VALUE(FASTGEMM_DEVICE_AUTO, 1),
    VALUE(FASTGEMM_DEVICE_GPU, 2),
    VALUE(FASTGEMM_DEVICE_CPU, 3),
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
