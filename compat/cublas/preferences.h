// Remembers the algorithms that cuBLASLt chose under a preference which fastgemm cannot honour.
// cublasLtMatmul is given only the algorithm, perhaps much later and with other descriptors.
//
// PyTorch forbids split-k that way, so that a row's result does not depend on the number of rows.
#pragma once

#include <span>

#include "cublas/library.h"

namespace fastgemm::cublas {

void remember_algorithms(const Library& library, Descriptor preference,
                         std::span<const HeuristicResult> results);

// XLA keeps a workspace for each call, but passes it only if the algorithm asks for some.
void ask_xla_for_workspace(const Library& library, Descriptor preference,
                           std::span<HeuristicResult> results);

// Whether the algorithm was chosen with no split-k allowed, or with only some kinds of arithmetic.
bool is_restricted(const void* algorithm);

}  // namespace fastgemm::cublas
