/* A seeded random program over BLAS: random_program FIRST_SEED COUNT. It prints a digest of all
 * that each seed could observe, which must be the same with fastgemm as without.
 *
 * Values are small integers, so that any order of summing is exact. Under directed rounding they
 * are not, since those calls must reach the program's own BLAS. */
#include <fenv.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>

#include "process/cases.h"

void cblas_sgemm(int, int, int, int, int, int, float, const void*, int, const void*, int, float,
                 void*, int);
void cblas_ssyrk(int, int, int, int, int, float, const void*, int, float, void*, int);
void sgemm_(const char*, const char*, const int*, const int*, const int*, const float*, const void*,
            const int*, const void*, const int*, const float*, void*, const int*, size_t, size_t);
void ssyrk_(const char*, const char*, const int*, const int*, const float*, const void*, const int*,
            const float*, void*, const int*, size_t, size_t);

struct Run {
  uint64_t random;
  uint64_t digest;
  int makes_mistakes; /* netlib's reports go through global variables, so only one thread may */
};

static __thread int reported;

void xerbla_(const char* name, const int* position, size_t length) {
  (void)name, (void)length;
  reported = 100 + *position;
}

void cblas_xerbla(int position, const char* name, const char* format, ...) {
  (void)name, (void)format;
  reported = 200 + position;
}

static int below(struct Run* run, int end) {
  run->random = run->random * 6364136223846793005U + 1442695040888963407U;
  return (int)((run->random >> 33) % (unsigned)end);
}

static void observe(struct Run* run, uint64_t value) {
  run->digest = (run->digest ^ value) * 0x100000001b3U + (run->digest >> 29);
}

static int draw_size(struct Run* run) {
  const int kind = below(run, 16);
  if (kind == 0) return run->makes_mistakes ? -below(run, 2) : 0;
  return 1 + below(run, kind < 8 ? 5 : 70);
}

struct Matrix {
  char* memory;
  char* data;
  int ld;
  int count;
};

static struct Matrix draw_matrix(struct Run* run, int lines, int length, int inexact,
                                 int may_skew) {
  struct Matrix matrix;
  matrix.ld = (length > 0 ? length : 1) + below(run, 2) * below(run, 9);
  matrix.count = (lines > 0 ? lines : 1) * matrix.ld;
  if (run->makes_mistakes && below(run, length <= 0 || lines <= 0 ? 2 : 30) == 0)
    matrix.ld = length - below(run, 2);
  /* BLIS computes with what lies just past a matrix, so anything but zeros may raise a flag. */
  matrix.memory = calloc(sizeof(float) * matrix.count + 192, 1);
  matrix.data =
      matrix.memory + (below(run, 4) == 0 && may_skew ? below(run, 64) : 4 * below(run, 16));
  for (int i = 0; i < matrix.count; ++i) {
    const float value = (float)(below(run, 7) - 3) / (inexact ? 7.0F : 1.0F);
    memcpy(matrix.data + sizeof value * i, &value, sizeof value);
  }
  return matrix;
}

static void make_call(struct Run* run) {
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  const float scalars[] = {0, 1, 1, -2};
  const int rounding = below(run, 4) == 0 ? modes[below(run, 3)] : FE_TONEAREST;
  const int is_syrk = below(run, 4) == 0;
  const int is_fortran = below(run, 2);
  const int row_major = !is_fortran && below(run, 2);
  const int transa = below(run, 3);
  const int transb = below(run, 3);
  const int upper = below(run, 2);
  const int n = draw_size(run);
  const int m = is_syrk ? n : draw_size(run);
  const int k = draw_size(run);
  const float alpha = scalars[below(run, 4)];
  const float beta = scalars[below(run, 4)];
  const int inexact = rounding != FE_TONEAREST;
  const int a_by_k = row_major == (transa == 0);
  const int b_by_k = row_major != (transb == 0);
  const struct Matrix a = draw_matrix(run, a_by_k ? m : k, a_by_k ? k : m, inexact, 1);
  const struct Matrix b = draw_matrix(run, b_by_k ? n : k, b_by_k ? k : n, inexact, 1);
  /* OpenBLAS's ssyrk crashes on a misaligned C. */
  const struct Matrix c = draw_matrix(run, row_major ? m : n, row_major ? n : m, inexact, !is_syrk);

  reported = 0;
  feclearexcept(FE_ALL_EXCEPT);
  fesetround(rounding);
  if (is_fortran && is_syrk) {
    ssyrk_(&"lU"[upper], &"NtC"[transa], &n, &k, &alpha, a.data, &a.ld, &beta, c.data, &c.ld, 1, 1);
  } else if (is_fortran) {
    sgemm_(&"NtC"[transa], &"nTc"[transb], &m, &n, &k, &alpha, a.data, &a.ld, b.data, &b.ld, &beta,
           c.data, &c.ld, 1, 1);
  } else if (is_syrk) {
    cblas_ssyrk(102 - row_major, 122 - upper, 111 + transa, n, k, alpha, a.data, a.ld, beta, c.data,
                c.ld);
  } else {
    cblas_sgemm(102 - row_major, 111 + transa, 111 + transb, m, n, k, alpha, a.data, a.ld, b.data,
                b.ld, beta, c.data, c.ld);
  }
  observe(run, fegetround() == rounding);
  fesetround(FE_TONEAREST);
  observe(run, fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO));
  observe(run, reported);
  for (int i = 0; i < c.count; ++i) {
    uint32_t bits;
    memcpy(&bits, c.data + sizeof bits * i, sizeof bits);
    observe(run, bits << 1 == 0 ? 0 : bits); /* BLAS promises no sign for a zero */
  }
  free(a.memory);
  free(b.memory);
  free(c.memory);
}

static void* make_calls(void* run) {
  for (int calls = 1 + below(run, 12); calls > 0; --calls) make_call(run);
  return NULL;
}

static void call_from_threads(struct Run* run) {
  pthread_t threads[4];
  struct Run runs[4];
  const int count = 1 + below(run, 4);
  for (int i = 0; i < count; ++i) {
    runs[i] = (struct Run){below(run, 1 << 30), 0, 0};
    EXPECT(pthread_create(&threads[i], NULL, make_calls, &runs[i]) == 0);
  }
  for (int i = 0; i < count; ++i) {
    pthread_join(threads[i], NULL);
    observe(run, runs[i].digest);
  }
}

static void call_from_child(struct Run* run) {
  int status = -1;
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    make_calls(run);
    _exit((int)(run->digest >> 40 & 0xff));
  }
  EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
  observe(run, status);
}

int main(int argc, char** argv) {
  EXPECT(argc == 3);
  const long first = strtol(argv[1], NULL, 10);
  for (long seed = first; seed < first + strtol(argv[2], NULL, 10); ++seed) {
    struct Run run = {seed, 0, 1};
    make_calls(&run);
    if (below(&run, 2)) call_from_threads(&run);
    if (below(&run, 4) == 0) call_from_child(&run);
    make_calls(&run);
    printf("seed %ld: %016llx\n", seed, (unsigned long long)run.digest);
  }
  return 0;
}
