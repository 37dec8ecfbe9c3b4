// Runs a problem on the card when some of its operands are in host memory.
#pragma once

#include "cuda/device.h"
#include "runtime/settings.h"

namespace fastgemm {

struct OnHost {
  bool a;
  bool b;
  bool c;
};

// Copies those operands to the card and C back, waits, and returns the kernel's name. If it throws,
// `c_is_intact` says whether the product can still be computed elsewhere.
const char* multiply_staged(Device& device, const Problem& problem, OnHost on_host,
                            const CallOptions& options, bool& c_is_intact);

}  // namespace fastgemm
