#include "core/error.h"

#include <cstdio>

namespace fastgemm {

void print_message(const std::string& message) {
  static_cast<void>(std::fputs(("fastgemm: " + message + "\n").c_str(), stderr));
}

}  // namespace fastgemm
