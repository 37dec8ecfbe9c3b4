// Runs a product that a program gave to cuBLAS, or says why cuBLAS must keep it. C is untouched
// then.
#pragma once

#include <optional>

#include "runtime/call_options.h"

namespace fastgemm {

// Why a call stays with cuBLAS, in a few words; null if nothing speaks against serving it.
using Objection = const char*;

inline constexpr Objection kNoGain = "no clear gain";

class OfferedGemm {
 public:
  OfferedGemm(const Problem& problem, const CallOptions& options)
      : problem_(problem), options_(options) {}

  // Plans for the current GPU, and checks that all of the call's memory is there.
  Objection prepare();

  // These are for after `prepare` has succeeded. To queue, the caller must have entered the device.
  Device& device() const { return *device_; }
  const Plan& plan() const { return plan_; }
  Objection queue();                                   // in our own scratch memory
  Objection queue_in(std::span<std::byte> workspace);  // or in none but this, which may be empty

 private:
  const Problem& problem_;
  const CallOptions& options_;
  Device* device_ = nullptr;
  Plan plan_;
};

}  // namespace fastgemm
