// What the pipeline keeps for one GPU between calls: threads, pinned buffers, streams and device
// memory. One call uses it at a time, which is what bounds the memory.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "core/error.h"
#include "cuda/device.h"
#include "staging/limits.h"
#include "staging/schedule.h"
#include "staging/thread_pool.h"

namespace fastgemm {

// One thread's two pinned buffers: it fills one while the other travels.
struct BufferPair {
  std::byte* buffers = nullptr;
  std::array<Event, 2> idle{};  // reached when DMA has finished with each buffer
  std::array<bool, 2> in_use{};
  Event arrived = nullptr;  // for copies that need no buffer
  std::size_t turn = 0;
};

// All of this dies with its context, and is otherwise never freed.
struct ContextResources {
  Stream up = nullptr;
  Stream compute = nullptr;
  Stream down = nullptr;
  Event uploaded = nullptr;
  std::array<Event, kStepsInFlight> multiplied{};
  std::vector<BufferPair> pairs;
};

// Not even the smallest block of a problem fits. Nothing has been queued.
class DoesNotFit : public Error {
  using Error::Error;
};

// The caller has entered the device. Whatever a failure leaves half made, the next call completes.
class StagingBuffers {
 public:
  StagingBuffers(Device& device, const StagingLimits& limits);

  static std::size_t most_pinned_bytes(const StagingLimits& limits);

  Device& device() const { return device_; }
  ThreadPool& pool() { return pool_; }
  int most_threads() const { return most_threads_; }
  std::size_t buffer_bytes() const { return buffer_bytes_; }
  std::byte* arena() const { return arena_; }

  // For the thread's current context.
  ContextResources& resources();
  void prepare(BufferPair& pair);

  // Schedules the problem within the cap and within what the GPU has free, and sizes the arena for
  // it.
  Schedule reserve(const Problem& problem, OnHost on_host, const PlanRequest& request,
                   Stream stream);

  // Gives an arena back that is too large to keep for a call that may never come.
  void release_large_arena(Stream stream) noexcept;
  void release_arena(Stream stream) noexcept;
  void release_idle_arena() noexcept;  // between calls, from any thread

 private:
  Device& device_;
  std::size_t device_cap_;
  int most_threads_;
  std::size_t buffer_bytes_;
  std::byte* arena_ = nullptr;
  std::uint64_t arena_context_ = 0;
  std::size_t arena_bytes_ = 0;
  std::map<std::uint64_t, ContextResources> resources_;
  ThreadPool pool_;
};

}  // namespace fastgemm
