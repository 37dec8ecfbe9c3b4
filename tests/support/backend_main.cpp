#include <iostream>

#include "support/backend.h"
#include "support/run_tests.h"

int main(int argc, char** argv) {
  using namespace fastgemm::testing;
  if (backend().routes.empty()) {
    std::cout << "skipped: there is no GPU that runs these kernels\n";
    return kSkipped;
  }
  if (backend().narrowed) allow_empty_cases();
  return run_tests(argc, argv);
}
