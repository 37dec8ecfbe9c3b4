/* A plugin that calls tiny_blas.c by the name NAME, with integers of type INT. */
#include <stdint.h>

#ifndef INT
#define INT int32_t
#define NAME sgemm_
#endif

extern int tiny_blas_calls;
void NAME(const char*, const char*, const INT*, const INT*, const INT*, const float*, const float*,
          const INT*, const float*, const INT*, const float*, float*, const INT*);

int run_plugin(void) {
  const INT one[] = {1, -1}; /* a reader of the wrong width sees a negative size */
  const float a = 3;
  const float alpha = 1;
  const float beta = 0;
  float c = 0;
  const int calls = tiny_blas_calls;
  NAME("N", "N", one, one, one, &alpha, &a, one, &a, one, &beta, &c, one);
  return c == 9 && tiny_blas_calls > calls;
}
