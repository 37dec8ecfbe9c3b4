// `fastgemm compare` and `fastgemm run --summary`, which report on all of a program's processes.
#pragma once

#include "tools/command/arguments.h"

namespace fastgemm::command {

// Returns the program's exit status if that is not 0, and otherwise 1 for a result out of bounds.
int run_with_tally(const Arguments& arguments);

}  // namespace fastgemm::command
