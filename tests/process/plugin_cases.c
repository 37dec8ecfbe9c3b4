/* Cases in which no BLAS is in the global scope, as under Python or Julia. */
#include <stdint.h>

#include "process/cases.h"

static void* open_library(const char* path) {
  void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) fail(dlerror(), __LINE__);
  return library;
}

/* PLUGIN... Each is unloaded before the next, which lands at its address. */
static void plugins_in_turn(char** arguments) {
  void* first_address = NULL;
  for (int round = 0; round < 3; ++round) {
    for (char** path = arguments; *path != NULL; ++path) {
      void* const plugin = open_library(*path);
      void* const run = dlsym(plugin, "run_plugin");
      EXPECT(((int (*)(void))run)());
      /* By then their libraries, which fastgemm keeps loaded, have all found a place. */
      if (round == 2 && first_address != NULL) EXPECT(run == first_address);
      if (round == 2) first_address = run;
      dlclose(plugin);
    }
  }
}

/* PLUGIN */
static void one_plugin(char** arguments) {
  EXPECT(((int (*)(void))dlsym(open_library(arguments[0]), "run_plugin"))());
}

/* STUB */
static void stub_blas(char** arguments) {
  typedef int Sgemm(int, int, int, int64_t, int64_t, int64_t, float, const float*, int64_t,
                    const float*, int64_t, float, float*, int64_t, const void*);
  const float three = 3;
  float c = 0;
  EXPECT(dlopen(arguments[0], RTLD_NOW | RTLD_GLOBAL) != NULL);
  ((Sgemm*)preloaded("fastgemm_sgemm"))(101, 111, 111, 1, 1, 1, 1, &three, 1, &three, 1, 0, &c, 1,
                                        NULL);
  EXPECT(c == 9);
}

static void no_cpp_runtime(char** arguments) {
  (void)arguments;
  EXPECT(dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD) == NULL);
  EXPECT(dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_NOLOAD) == NULL);
}

int main(int argc, char** argv) {
  const struct Case cases[] = {{"plugins_in_turn", plugins_in_turn},
                               {"one_plugin", one_plugin},
                               {"stub_blas", stub_blas},
                               {"no_cpp_runtime", no_cpp_runtime}};
  return run_case(cases, sizeof cases / sizeof cases[0], argc, argv);
}
