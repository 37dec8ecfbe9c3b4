#include "bench/cutlass_peer.h"

namespace fastgemm::bench {

std::vector<Multiply> cutlass_calls(const Shape& /*shape*/, Element /*type*/) {
  throw std::runtime_error(
      "this build has no CUTLASS; configure it with -Dcutlass=<its include folder>");
}

}  // namespace fastgemm::bench
