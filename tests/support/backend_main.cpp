#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

#include "support/backend.h"

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  if (fastgemm::testing::backend().routes.empty()) {
    std::cout << "skipped: there is no usable GPU\n";
    return kSkipped;
  }
  return doctest::Context(argc, argv).run();
}
