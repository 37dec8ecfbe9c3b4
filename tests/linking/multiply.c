/* An ordinary CBLAS program that knows nothing of fastgemm: `multiply M N K CALLS` writes the
 * product of two fixed pseudo-random matrices to stdout, as raw floats. */
#include <cblas.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static float* random_matrix(int rows, int columns, uint64_t state) {
  const size_t count = (size_t)rows * (size_t)columns;
  float* values = malloc(count * sizeof(float));
  if (values == NULL) abort();
  for (size_t i = 0; i < count; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    values[i] = (float)(state >> 40) * 0x1p-23F - 1;
  }
  return values;
}

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const int m = (int)strtol(argv[1], NULL, 10);
  const int n = (int)strtol(argv[2], NULL, 10);
  const int k = (int)strtol(argv[3], NULL, 10);
  float* a = random_matrix(m, k, 1);
  float* b = random_matrix(k, n, 2);
  float* c = random_matrix(m, n, 3);

  for (long calls = strtol(argv[4], NULL, 10); calls > 0; --calls)
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);

  const size_t rows_written = fwrite(c, (size_t)n * sizeof(float), (size_t)m, stdout);
  free(a);
  free(b);
  free(c);
  return rows_written == (size_t)m ? 0 : 1;
}
