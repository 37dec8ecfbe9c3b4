#include "support/run_tests.h"

int main(int argc, char** argv) { return fastgemm::testing::run_tests(argc, argv); }
