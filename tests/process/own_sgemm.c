/* A library with a function of its own that happens to be called sgemm. */
double sgemm(int a, double b, int c, int d, int e, int f, int g, int on_stack, float h) {
  return a + b + c + d + e + f + g + on_stack + h;
}

int run_plugin(void) {
  double (*volatile function)(int, double, int, int, int, int, int, int, float) = sgemm;
  return function(1, 2, 4, 8, 16, 32, 64, 128, 256) == 511;
}
