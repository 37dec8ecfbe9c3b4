// The tally that this process adds to, and prints at its exit unless the command does.
#pragma once

#include "diagnostics/compare/tally.h"

namespace fastgemm {

// Null if there is no memory for one.
Tally* the_tally();

// For FASTGEMM_SUMMARY. `reason` may be null.
void count_call(const char* routine, const char* side, const char* reason, double seconds);

}  // namespace fastgemm
