// FASTGEMM_LOG: one line on stderr for each call.
#pragma once

#include "core/call.h"
#include "runtime/cpu_share.h"
#include "runtime/execute.h"

namespace fastgemm {

void log_call(const Call& call, const Execution& execution, const CpuShare& cpu);

}  // namespace fastgemm
