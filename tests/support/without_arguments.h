// The main function of a program that takes only --help and --version.
#pragma once

#include <fastgemm/fastgemm.h>

#include <cstdio>
#include <string_view>

namespace fastgemm::testing {

inline int without_arguments(int argc, char** argv, const char* purpose, int (*run)()) {
  if (argc < 2) return run();
  const std::string_view word = argv[1];
  if (word == "--version") {
    std::printf("fastgemm %s\n", fastgemm_version());
    return 0;
  }
  const bool asked = word == "--help" || word == "-h";
  static_cast<void>(std::fprintf(asked ? stdout : stderr, "usage: %s\n%s\n", argv[0], purpose));
  return asked ? 0 : 2;
}

}  // namespace fastgemm::testing
