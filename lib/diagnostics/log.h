// FASTGEMM_LOG: one line on stderr for each call.
#pragma once

#include "core/call.h"
#include "runtime/cpu_share.h"
#include "runtime/execute.h"

namespace fastgemm {

// `reason` says why a call went on to cuBLAS.
void log_call(const Call& call, const Execution& execution, const CpuShare& cpu,
              const char* reason = nullptr);

}  // namespace fastgemm
