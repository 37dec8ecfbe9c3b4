#include "staging/buffers.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "core/error.h"
#include "cuda/scratch_api.h"

namespace fastgemm {
namespace {

// Larger buffers fall out of the CPU's caches before DMA reads them.
constexpr std::size_t kLargestBuffer = std::size_t{2} << 20;
constexpr std::size_t kSmallestBuffer = kLeastPinnedBytes / 2;
constexpr std::size_t kLargestIdleArena = std::size_t{4} << 30;
constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max() / 4;

int most_threads_for(const StagingLimits& limits) {
  return static_cast<int>(std::min(static_cast<std::size_t>(limits.threads),
                                   limits.pinned_bytes / (2 * kSmallestBuffer)));
}

std::size_t count_buffers(const StagingLimits& limits) {
  return 2 * static_cast<std::size_t>(most_threads_for(limits));
}

std::size_t buffer_bytes_for(const StagingLimits& limits) {
  return std::min(kLargestBuffer, std::bit_floor(limits.pinned_bytes / count_buffers(limits)));
}

// The driver hands memory out in granules, and may take one more for the threads' stacks if a
// compiler gives a kernel a frame of over 1 KiB. No cap below two granules can allow for that.
std::size_t arena_bytes_within(std::size_t cap) {
  if (cap < 2 * kPoolGranule) return std::min(cap, kPoolGranule);
  return std::min(cap - cap % kPoolGranule - kPoolGranule, kNoLimit);
}

}  // namespace

std::size_t StagingBuffers::most_pinned_bytes(const StagingLimits& limits) {
  return count_buffers(limits) * buffer_bytes_for(limits);
}

StagingBuffers::StagingBuffers(Device& device, const StagingLimits& limits)
    : device_(device),
      device_cap_(arena_bytes_within(limits.device_bytes)),
      most_threads_(most_threads_for(limits)),
      buffer_bytes_(buffer_bytes_for(limits)),
      pool_(most_threads_) {}

ContextResources& StagingBuffers::resources() {
  ContextResources& resources = resources_[device_.context().id];
  for (Stream* stream : {&resources.up, &resources.compute, &resources.down}) {
    if (*stream == nullptr) *stream = device_.create_stream();
  }
  if (resources.uploaded == nullptr) resources.uploaded = device_.create_event();
  for (Event& event : resources.multiplied) {
    if (event == nullptr) event = device_.create_event();
  }
  resources.pairs.resize(static_cast<std::size_t>(most_threads_));
  return resources;
}

void StagingBuffers::prepare(BufferPair& pair) {
  for (Event* event : {&pair.idle[0], &pair.idle[1], &pair.arrived}) {
    if (*event == nullptr) *event = device_.create_event();
  }
  if (pair.buffers == nullptr) {
    pair.buffers = static_cast<std::byte*>(device_.allocate_pinned(2 * buffer_bytes_));
  }
}

Schedule StagingBuffers::reserve(const Problem& problem, OnHost on_host, const PlanRequest& request,
                                 Stream stream) {
  const auto schedule_within = [&](std::size_t limit) {
    return make_schedule(problem, on_host, device_.profile(), request, limit);
  };
  const std::uint64_t context = device_.context().id;
  if (std::exchange(arena_context_, context) != context) release_arena(stream);
  // Asking how much is free is slow, so first see whether the best schedule fits what we hold.
  std::size_t limit = device_cap_ != 0 ? device_cap_ : kNoLimit;
  std::optional<Schedule> schedule = schedule_within(limit);
  if (schedule && schedule->arena_bytes > arena_bytes_) {
    const std::size_t available = device_.free_bytes() + arena_bytes_;
    limit = std::min(limit, device_cap_ != 0 ? available : available / 2);
    if (schedule->arena_bytes > limit) schedule = schedule_within(limit);
  }
  while (schedule && schedule->arena_bytes > arena_bytes_) {
    // Room to grow, so that a run of ever larger calls does not allocate each time.
    const std::size_t bytes =
        std::max(schedule->arena_bytes, std::min({2 * arena_bytes_, limit, kLargestIdleArena}));
    release_arena(stream);
    arena_ = static_cast<std::byte*>(device_.allocate(bytes, stream));
    if (arena_ != nullptr) {
      arena_bytes_ = bytes;
      device_.synchronize(stream);  // the other streams use it too
    } else {
      limit = bytes / 2;
      schedule = schedule_within(limit);
    }
  }
  if (!schedule) {
    throw DoesNotFit(FASTGEMM_OUT_OF_MEMORY,
                     "no block of the product fits in " + std::to_string(limit) +
                         " bytes of the GPU's memory; see FASTGEMM_DEVICE_MEMORY");
  }
  return *std::move(schedule);
}

void StagingBuffers::release_large_arena(Stream stream) noexcept {
  if (arena_bytes_ > kLargestIdleArena) release_arena(stream);
}

void StagingBuffers::release_idle_arena() noexcept {
  if (arena_ != nullptr) device_.release_idle(std::exchange(arena_, nullptr));
  arena_bytes_ = 0;
}

void StagingBuffers::release_arena(Stream stream) noexcept {
  if (arena_ == nullptr) return;
  device_.release(arena_, stream);
  arena_ = nullptr;
  arena_bytes_ = 0;
}

}  // namespace fastgemm
