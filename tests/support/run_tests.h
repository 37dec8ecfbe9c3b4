// doctest's runner, made so that a test cannot pass by doing nothing.
#pragma once

#include <string>

namespace fastgemm::testing {

inline constexpr int kSkipped = 77;

// Fails if a name in a filter matches no case, or a case asserts nothing. Returns kSkipped if the
// rest passed but a case was left out.
int run_tests(int argc, char** argv);

// For a case that this machine cannot run, which must then return.
void leave_out(const std::string& why);

// For a run in which the user has narrowed what the cases check.
void allow_empty_cases();

}  // namespace fastgemm::testing
