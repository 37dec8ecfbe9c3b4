// What the pipeline keeps for one card between calls: threads, pinned buffers, streams and device
// memory. One call uses it at a time, which is what bounds the memory.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "cuda/device.h"
#include "runtime/settings.h"
#include "runtime/staging/crew.h"
#include "runtime/staging/schedule.h"

namespace fastgemm {

// One thread's two pinned buffers: it fills one while the other travels.
struct Lane {
  std::byte* buffers = nullptr;
  std::array<Event, 2> idle{};  // reached when the copy engine has finished with each buffer
  std::array<bool, 2> in_use{};
  Event arrived = nullptr;  // for copies that need no buffer
  std::size_t turn = 0;
};

// All of this dies with its context, and is otherwise never freed.
struct Channels {
  Stream up = nullptr;
  Stream compute = nullptr;
  Stream down = nullptr;
  Event uploaded = nullptr;
  std::array<Event, kStepsInFlight> multiplied{};
  std::vector<Lane> lanes;
};

// The caller has entered the device. Whatever a failure leaves half made, the next call completes.
class Station {
 public:
  Station(Device& device, const StagingLimits& limits);

  Device& device() const { return device_; }
  Crew& crew() { return crew_; }
  int most_lanes() const { return most_lanes_; }
  std::size_t buffer_bytes() const { return buffer_bytes_; }
  std::byte* arena() const { return arena_; }

  // For the thread's current context.
  Channels& channels();
  void equip(Lane& lane);

  // Schedules the job within the cap and within what the card has free, and sizes the arena for it.
  Schedule reserve(const Job& job, OnHost on_host, const PlanRequest& request, Stream stream);

  // Gives an arena back that is too large to keep for a call that may never come.
  void tidy(Stream stream) noexcept;

 private:
  void release_arena(Stream stream) noexcept;

  Device& device_;
  std::size_t device_cap_;
  int most_lanes_;
  std::size_t buffer_bytes_;
  std::byte* arena_ = nullptr;  // from the device's pool, which outlives contexts
  std::size_t arena_bytes_ = 0;
  std::map<std::uint64_t, Channels> channels_;
  Crew crew_;
};

}  // namespace fastgemm
