// The main function of a program that takes only --help and --version.
#pragma once

#include <fastgemm/fastgemm.h>

#include <fmt/core.h>

#include <cstdio>
#include <string_view>

namespace fastgemm::tools {

inline int without_arguments(int argc, char** argv, const char* purpose, int (*run)()) {
  if (argc < 2) return run();
  const std::string_view word = argv[1];
  if (word == "--version") {
    fmt::print("fastgemm {}\n", fastgemm_version());
    return 0;
  }
  const bool asked = word == "--help" || word == "-h";
  fmt::print(asked ? stdout : stderr, "usage: {}\n{}\n", argv[0], purpose);
  return asked ? 0 : 2;
}

}  // namespace fastgemm::tools
