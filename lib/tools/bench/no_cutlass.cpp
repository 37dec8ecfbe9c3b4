// Stands in for CUTLASS in a build without its headers.
#include "tools/bench/cutlass_peer.h"

namespace fastgemm::bench {

const bool kHasCutlass = false;

std::vector<Multiply> cutlass_calls(const Shape& /*shape*/, Element /*type*/) { return {}; }

}  // namespace fastgemm::bench
