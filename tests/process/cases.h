/* Programs whose cases each do what some real program does: PROGRAM CASE [ARGUMENT...]. A case
 * exits 0 if it went as it would have without fastgemm. process_test.py runs them under preload. */
#ifndef FASTGEMM_TESTS_CASES_H
#define FASTGEMM_TESTS_CASES_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static inline void fail(const char* condition, int line) {
  fprintf(stderr, "line %d: expected %s\n", line, condition);
  _exit(1);
}

/* fastgemm is not linked, so that these programs also run over other builds of it. */
static inline void* preloaded(const char* name) {
  void* const function = dlsym(RTLD_DEFAULT, name);
  EXPECT(function);
  return function;
}

struct Case {
  const char* name;
  void (*run)(char** arguments);
};

static inline int run_case(const struct Case* cases, size_t count, int argc, char** argv) {
  for (size_t i = 0; i < count && argc > 1; ++i) {
    if (strcmp(cases[i].name, argv[1]) == 0) {
      cases[i].run(argv + 2);
      return 0;
    }
  }
  fputs("no such case\n", stderr);
  return 2;
}

#endif
