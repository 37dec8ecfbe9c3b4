#include <cstdlib>

#include "support/run_tests.h"

int main(int argc, char** argv) {
  // For the tests that go through the entry points: small products then take many steps and chunks.
  setenv("FASTGEMM_DEVICE", "gpu", 1);
  setenv("FASTGEMM_DEVICE_MEMORY", "48K", 1);
  setenv("FASTGEMM_PINNED_MEMORY", "24K", 1);
  setenv("FASTGEMM_THREADS", "3", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);  // the sanitizers cannot see how its threads synchronise
  for (const char* name : {"FASTGEMM_KERNEL", "FASTGEMM_COMPARE", "FASTGEMM_LOG"}) unsetenv(name);
  return fastgemm::testing::run_tests(argc, argv);
}
