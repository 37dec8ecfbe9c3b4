#include "runtime/offered_gemm.h"

#include "cuda/probe.h"
#include "plan/plan_cache.h"
#include "runtime/device_gemm.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

constexpr Objection kNoMemory = "no memory for a workspace";

// An allocation that fails is slow, so a full card is asked again only after this many calls.
constexpr int kCallsBetweenTries = 100;

}  // namespace

Objection OfferedGemm::prepare() {
  device_ = &runtime().open_card(kCurrentDevice);
  PlanRequest request = options_.request;
  if (!device_->has_memory_pools()) request.workspace_limit = 0;
  const std::optional<Plan> plan = cached_plan_if_any(problem_, device_->profile(), request);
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
    if (location.ordinal != kCurrentDevice && &runtime().open_card(location.ordinal) != device_)
      return "memory of another card";
  }
  return nullptr;
}

Objection OfferedGemm::queue() const {
  const std::size_t bytes = plan_.workspace_bytes;
  const auto run_with = [&](void* workspace) -> Objection {
    if (workspace == nullptr && bytes != 0) return kNoMemory;
    device_->run(problem_, plan_, workspace, options_.stream);
    return nullptr;
  };
  const std::span<std::byte> own = aligned_part_of(options_.workspace);
  if (own.size() >= bytes) return run_with(own.data());
  if (device_->is_capturing(options_.stream))
    return run_with(device_->allocate_for_graph(bytes, options_.stream));

  std::atomic<int>& calls_to_skip = runtime().calls_until_next_allocation();
  if (calls_to_skip > 0) {
    --calls_to_skip;  // threads may take it below 0, which counts as 0
    return kNoMemory;
  }
  const DeviceBuffer workspace(*device_, bytes, options_.stream);
  if (workspace.data() == nullptr) calls_to_skip = kCallsBetweenTries;
  return run_with(workspace.data());
}

}  // namespace fastgemm
