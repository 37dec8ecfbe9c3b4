#include "runtime/offered_gemm.h"

#include "core/error.h"
#include "core/message.h"
#include "cuda/probe.h"
#include "plan/offered_plan.h"
#include "runtime/device_gemm.h"
#include "runtime/runtime.h"

namespace fastgemm {

Objection OfferedGemm::prepare() {
  try {
    device_ = &runtime().open_gpu(kCurrentDevice);
  } catch (const Error& error) {
    // The program has a GPU, so its user expects a gain.
    warn_once(Warning::gpu_not_used, "leaving every call to cuBLAS: {}", error.what());
    return "fastgemm cannot use the GPU";
  }
  const std::optional<Plan> plan = plan_for_offer(problem_, device_->profile(), options_.request);
  if (!plan) return kNoGain;
  plan_ = *plan;

  const Fusion& fusion = problem_.fusion;
  Probe probe(options_.stream);
  for (const void* pointer : std::initializer_list<const void*>{
           problem_.a.data, problem_.b.data, problem_.c.data, fusion.addend.data, fusion.bias.data,
           fusion.alpha, fusion.beta}) {
    if (pointer == nullptr) continue;
    const Location location = probe.locate(pointer);
    if (location.memory == Memory::host) return "host memory";
    if (location.ordinal != kCurrentDevice && &runtime().open_gpu(location.ordinal) != device_)
      return "memory of another GPU";
  }
  return nullptr;
}

Objection OfferedGemm::queue() {
  const std::optional<Plan> queued = queue_with_scratch(*device_, problem_, plan_, options_);
  if (!queued) return "no memory for a workspace";
  plan_ = *queued;
  return nullptr;
}

Objection OfferedGemm::queue_in(std::span<std::byte> workspace) {
  CallOptions options = options_;
  options.workspace = workspace;
  const std::optional<Plan> queued = queue_in_workspace(*device_, problem_, options);
  if (!queued) return "too little workspace in a graph";
  plan_ = *queued;
  return nullptr;
}

}  // namespace fastgemm
