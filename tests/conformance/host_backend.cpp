#include "support/backend.h"

namespace fastgemm::testing {

const bool kBackendHasKernels = false;

Backend open_backend() {
  return {{{nullptr, Element::f32, Math::fp32, false},
           {nullptr, Element::f16, Math::fp32, false},
           {nullptr, Element::bf16, Math::fp32, false}},
          Speed::cpu,
          allocate_host_block};
}

}  // namespace fastgemm::testing
