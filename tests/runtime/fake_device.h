// A Device in host memory that fails on demand. Its streams are as late as the rules allow, or as
// early, so a missing wait gives a wrong result rather than a rare race.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "support/plain_scratch.h"

namespace fastgemm::testing {

class FakeDevice final : public Device {
 public:
  struct Controls {
    std::size_t capacity = std::size_t{1} << 30;
    std::size_t claimed_free = 0;  // if not 0, what free_bytes() says
    unsigned eager_streams = 0;    // bit i: the i-th stream created runs its work at once
    std::int64_t fail_at = -1;     // the number of the operation that fails
    bool sticky = false;           // and all later ones, with queued work lost
    bool capturing = false;
    bool has_pools = true;
  };

  struct Counts {
    std::int64_t operations = 0;
    std::int64_t failures = 0;
    std::int64_t misuses = 0;  // such as a kernel on host memory, or a copy out of bounds
    std::int64_t kernels = 0;
    std::int64_t results = 0;  // elements that kernels computed
    std::int64_t entered = 0;
    std::size_t bytes_up = 0;
    std::size_t bytes_down = 0;
    std::size_t user_pinned_bytes_moved = 0;
    std::size_t device_bytes = 0;
    std::size_t peak_device_bytes = 0;
    std::size_t pinned_bytes = 0;
  };

  // Only for use while no call is running.
  Controls controls;
  Counts counts;
  PlainScratch scratch{*this};

  FakeDevice();

  // As the program would: memory of its own, and cudaDeviceReset.
  enum class Kind : std::uint8_t { device, pinned };
  void declare(const void* memory, std::size_t bytes, Kind kind);
  void forget(const void* memory);
  bool holds(const void* memory, std::size_t bytes, Kind kind);
  void reset();
  bool idle();

  const GpuProfile& profile() const override { return profile_; }
  ThreadState enter() override;
  void leave(const ThreadState& before) noexcept override;
  Context context() override;
  void adopt(const Context& context) override;
  ScratchApi* scratch_api() override { return controls.has_pools ? &scratch : nullptr; }
  void* allocate(std::size_t bytes, Stream stream) override;
  void release(void* memory, Stream stream) noexcept override;
  std::size_t free_bytes() override;
  void* allocate_pinned(std::size_t bytes) override;
  Stream create_stream() override;
  Event create_event() override;
  void pin(void* memory, std::size_t bytes) override { declare(memory, bytes, Kind::pinned); }
  void unpin(void* memory) noexcept override { forget(memory); }
  bool is_pinned(const void* memory, std::size_t bytes) override;
  void copy(const Copy& copy, Stream stream) override;
  void run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) override;
  void store(const Problem& problem, const Output& sums, Stream stream) override;
  void synchronize(Stream stream) override;
  int judge(const Problem& /*problem*/, const Output& /*theirs*/, GpuVerdict* /*verdicts*/,
            Stream /*stream*/) override {
    throw std::logic_error("the fake device has no judge");
  }
  void record(Event event, Stream stream) override;
  void wait(Stream stream, Event event) override;
  void wait_on_host(Event event) override;

 private:
  struct Queue {
    std::uint64_t context = 0;
    std::size_t index = 0;
    std::size_t finished = 0;
    std::deque<std::function<void()>> work{};
  };
  struct Mark {
    Queue* queue = nullptr;
    std::size_t position = 0;
  };
  struct Range {
    std::size_t bytes;
    Kind kind;
    std::unique_ptr<std::byte[]> owned;
  };

  std::unique_lock<std::recursive_mutex> begin_operation();
  void* own(std::size_t bytes, Kind kind);
  const Range* range_of(const void* memory, std::size_t bytes) const;
  Queue& queue_of(Stream stream);
  Mark end_of(Stream stream);
  void enqueue(Stream stream, std::function<void()> work);
  void reach(Mark mark);

  GpuProfile profile_ = profile_of({"fake", 90, 132, 227 * 1024, 1.7, 3000, true});
  std::recursive_mutex mutex_;
  std::uint64_t context_ = 1;
  std::map<const void*, Range> ranges_;
  std::deque<Queue> queues_;  // the first is the default stream
  std::deque<Mark> events_;
};

// What open_device returns in this program, unless `no_gpu` is set.
FakeDevice& the_gpu();
extern bool no_gpu;
extern std::atomic<bool> gpu_is_busy;           // a launch waits for as long as this is set
extern std::atomic<bool> gpu_is_slow_to_start;  // open_device waits for as long as this is set

}  // namespace fastgemm::testing
