// `fastgemm compare`.
#pragma once

#include "tools/command/arguments.h"

namespace fastgemm::command {

// Returns the program's exit status if that is not 0, and otherwise 1 for a result out of bounds.
int compare(const Arguments& arguments);

}  // namespace fastgemm::command
