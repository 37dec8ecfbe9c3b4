// FASTGEMM_COMPARE for a call to cuBLAS: runs both libraries on the program's own operands, and
// judges our result on the GPU.
#pragma once

#include <optional>

#include "diagnostics/compare/tally.h"
#include "runtime/offered_gemm.h"

namespace fastgemm {

// Waits for the stream, and leaves C as it found it, if beta needs it. Nothing if the stream is
// being captured, if there is no room for two copies of C, or if either library fails.
std::optional<Finding> compare_with_cublas(const Problem& problem, OfferedGemm& ours,
                                           FunctionRef<bool> run_cublas, Stream stream);

}  // namespace fastgemm
