/* A program as it was compiled against release 0.1.0. It declares that release's interface itself,
 * so that no later header can change it. For each kernel name on its command line, it multiplies
 * with that name as an option, and prints the kernel that ran. "" leaves the choice to the setting.
 */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct options {
  size_t size;
  void* stream;
  const char* kernel;
  size_t workspace_limit;
  int64_t split_k;
  int math;
  int device;
};

int fastgemm_gemm(int input, int output, int layout, int transa, int transb, int64_t m, int64_t n,
                  int64_t k, float alpha, const void* a, int64_t lda, int64_t stride_a,
                  const void* b, int64_t ldb, int64_t stride_b, float beta, void* c, int64_t ldc,
                  int64_t stride_c, int64_t batch, const struct options* options);
const char* fastgemm_last_error(void);
const char* fastgemm_last_kernel(void);

enum { SIDE = 128, COUNT = SIDE * SIDE };

static int multiply_ones(const char* kernel) {
  static float singles[COUNT];
  static uint16_t halves[COUNT];
  static float c[COUNT];
  const int type = strstr(kernel, "_f16_") ? 1 : strstr(kernel, "_bf16_") ? 2 : 0;
  /* What follows the struct is not its caller's to set, and must not be read. */
  struct {
    struct options options;
    unsigned char after[64];
  } padded = {{sizeof(struct options), NULL, kernel, 0, 0, strstr(kernel, "_tf32_") ? 3 : 0, 0},
              {0}};
  memset(padded.after, 0xff, sizeof padded.after);
  for (int i = 0; i < COUNT; ++i) {
    singles[i] = 1;
    halves[i] = type == 1 ? 0x3c00 : 0x3f80;
    c[i] = 1;
  }
  const void* const ones = type == 0 ? (const void*)singles : (const void*)halves;
  if (fastgemm_gemm(type, 0, 101, 111, 112, SIDE, SIDE, SIDE, 2, ones, SIDE, 0, ones, SIDE, 0, 3, c,
                    SIDE, 0, 1, &padded.options) != 0) {
    puts(fastgemm_last_error());
    return 0;
  }
  puts(fastgemm_last_kernel());
  for (int i = 0; i < COUNT; ++i) {
    if (c[i] != 2 * SIDE + 3) return 0;
  }
  return 1;
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (!multiply_ones(argv[i])) return 1;
  }
  return 0;
}
