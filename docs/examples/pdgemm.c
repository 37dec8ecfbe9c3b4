/* C = A * B across MPI ranks with ScaLAPACK, which knows nothing of fastgemm.
 *
 *   cc -O2 pdgemm.c -o pdgemm -lscalapack-openmpi
 *   mpirun -np 4 fastgemm run -- ./pdgemm SIZE BLOCK
 */
#include <stdio.h>
#include <stdlib.h>

void Cblacs_pinfo(int* rank, int* ranks);
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_barrier(int context, const char* scope);
void Cblacs_exit(int keep_mpi);
void Cigsum2d(int context, const char* scope, const char* topology, int m, int n, int* values,
              int ld, int to_row, int to_col);
double Cdwalltime00(void);
int numroc_(const int* n, const int* block, const int* index, const int* first, const int* count);
void pdgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
             const double* alpha, const double* a, const int* ia, const int* ja, const int* desca,
             const double* b, const int* ib, const int* jb, const int* descb, const double* beta,
             double* c, const int* ic, const int* jc, const int* descc);

static int block;

/* PBLAS multiplies panels this deep. Its own value is 32, too shallow to repay a copy to the GPU,
 * and a program replaces it by defining this function. */
int pilaenv_(const int* context, const char* precision) {
  (void)context, (void)precision;
  return block;
}

/* Small integers, so that the product is exact. Its element (i, j) depends on i % 5 and j % 7. */
static double a_at(int i, int l) { return (double)((i + 2 * l) % 5); }
static double b_at(int l, int j) { return (double)((3 * l + j) % 7); }

static int global_index(int local, int index, int count) {
  return (local / block * count + index) * block + local % block;
}

int main(int argc, char** argv) {
  const int n = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
  block = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
  if (n < 1 || block < 1) return fputs("usage: pdgemm SIZE BLOCK\n", stderr), 2;

  int rank, ranks, context, row, col, grid[2] = {1, 1};
  const int zero = 0, one = 1;
  Cblacs_pinfo(&rank, &ranks);
  for (int side = 1; side * side <= ranks; ++side) {
    if (ranks % side == 0) grid[0] = side, grid[1] = ranks / side;
  }
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", grid[0], grid[1]);
  Cblacs_gridinfo(context, &grid[0], &grid[1], &row, &col);

  const int rows = numroc_(&n, &block, &row, &zero, &grid[0]);
  const int cols = numroc_(&n, &block, &col, &zero, &grid[1]);
  const int layout[9] = {1, context, n, n, block, block, 0, 0, rows > 0 ? rows : 1};
  const size_t count = (size_t)rows * cols;
  double* const a = calloc(3 * count + 1, sizeof(double));
  if (a == NULL) return fputs("out of memory\n", stderr), 1;
  double* const b = a + count;
  double* const c = b + count;
  for (size_t at = 0; at < count; ++at) {
    const int i = global_index((int)(at % rows), row, grid[0]);
    const int j = global_index((int)(at / rows), col, grid[1]);
    a[at] = a_at(i, j);
    b[at] = b_at(i, j);
  }

  const double alpha = 1, beta = 0;
  double seconds[2];
  for (int run = 0; run < 2; ++run) { /* the first also starts the GPU */
    const double start = Cdwalltime00();
    pdgemm_("N", "N", &n, &n, &n, &alpha, a, &one, &one, layout, b, &one, &one, layout, &beta, c,
            &one, &one, layout);
    Cblacs_barrier(context, "All");
    seconds[run] = Cdwalltime00() - start;
  }

  double expected[5][7] = {{0}};
  for (int l = 0; l < n; ++l) {
    for (int i = 0; i < 35; ++i) expected[i % 5][i % 7] += a_at(i, l) * b_at(l, i);
  }
  int wrong = 0;
  for (size_t at = 0; at < count; ++at) {
    const int i = global_index((int)(at % rows), row, grid[0]);
    const int j = global_index((int)(at / rows), col, grid[1]);
    wrong |= c[at] != expected[i % 5][j % 7];
  }
  Cigsum2d(context, "All", " ", 1, 1, &wrong, 1, -1, -1);
  if (rank == 0) {
    printf("size %d, block %d: first %.2f s, then %.2f s, %s\n", n, block, seconds[0], seconds[1],
           wrong ? "WRONG" : "right");
  }
  free(a);
  Cblacs_exit(0);
  return wrong != 0;
}
