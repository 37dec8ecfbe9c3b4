/* cc multiply.c $(pkg-config --cflags --libs fastgemm) */
#include <fastgemm/cblas.h>
#include <stdio.h>

int main(void) {
  const float a[2 * 3] = {1, 2, 3, 4, 5, 6};
  const float b[3 * 2] = {7, 8, 9, 10, 11, 12};
  float c[2 * 2];

  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 3, 1, a, 3, b, 2, 0, c, 2);
  if (fastgemm_last_status() != FASTGEMM_SUCCESS) return 1;

  printf("%g %g\n%g %g\n", c[0], c[1], c[2], c[3]);
  printf("kernel: %s\n", fastgemm_last_kernel()); /* "host": this is too small for a GPU */
  return 0;
}
