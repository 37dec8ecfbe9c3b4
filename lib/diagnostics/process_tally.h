// The tally that this process adds to, and prints at its exit unless the command does.
#pragma once

#include "diagnostics/compare/tally.h"

namespace fastgemm {

// Null if there is no memory for one.
Tally* the_tally();

// Whether the environment sets this switch. Unlike the settings, it may be asked at any time.
bool is_switched_on(const char* variable);

}  // namespace fastgemm
