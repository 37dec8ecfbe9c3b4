// What each scheme's folder defines.
#pragma once

#include "kernels/launch.h"
#include "plan/scheme.h"

// `run` is apart from the rest, so that a program that only plans links no kernel.
#define SCHEME(name)                                                                       \
  namespace fastgemm::schemes::name {                                                      \
  extern const Scheme* const scheme;                                                       \
  void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue); \
  }
#include "schemes/list.inc"
#undef SCHEME
