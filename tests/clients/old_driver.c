/* A libcuda.so.1 from CUDA 11.0, as far as the CUDA runtime gets to know it. */
int cuDriverGetVersion(int* version) {
  *version = 11000;
  return 0;
}

int cuInit(unsigned flags) {
  (void)flags;
  return 0;
}
