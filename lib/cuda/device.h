// A GPU, as the runtime sees it. This header needs no CUDA, and has four implementations: the
// real one, a worker's as the program sees it, the tests' emulation of the kernels, and the tests'
// fake that fails on demand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/difference.h"
#include "core/function_ref.h"
#include "core/stopwatch.h"
#include "plan/gpu_profile.h"
#include "plan/plan.h"

namespace fastgemm {

class ScratchApi;

using Stream = void*;
using Event = void*;

// Streams, events and pinned memory belong to a context. No id is used twice, even after a reset.
struct Context {
  void* handle = nullptr;
  std::uint64_t id = 0;
};

struct Copy {
  void* to;
  std::size_t to_pitch;
  const void* from;
  std::size_t from_pitch;
  std::size_t line_bytes;
  std::size_t lines;
};

// What a thread had selected before it entered a Device.
struct ThreadState {
  void* context = nullptr;
  bool switched = false;
  int capture_mode = 0;
};

// Failures throw an Error. All but profile() must be called between enter() and leave(), or after
// adopt(), and any thread may call them.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  virtual const GpuProfile& profile() const = 0;
  const DeviceInfo& info() const { return profile().info; }

  virtual ThreadState enter() = 0;
  virtual void leave(const ThreadState& before) noexcept = 0;
  virtual Context context() = 0;
  virtual void adopt(const Context& context) = 0;  // for good, so only for a thread of our own

  // For the kernels' scratch memory. Null for a GPU without pools, such as a fractional vGPU.
  virtual ScratchApi* scratch_api() = 0;

  // Other memory, or null if the GPU is full. It is for the current context alone. Releasing it
  // waits for the stream, and gives it back to other programs.
  virtual void* allocate(std::size_t bytes, Stream stream) = 0;
  virtual void release(void* memory, Stream stream) noexcept = 0;
  // The same for memory that nothing uses any more. It needs a scratch_api(), but no context.
  virtual void release_idle(void* memory) noexcept { release(memory, nullptr); }
  virtual std::size_t free_bytes() = 0;

  virtual bool is_capturing(Stream /*stream*/) { return false; }

  // These last as long as the context. The streams do not wait for the legacy default stream.
  virtual void* allocate_pinned(std::size_t bytes) = 0;
  virtual Stream create_stream() = 0;
  virtual Event create_event() = 0;

  virtual void pin(void* /*memory*/, std::size_t /*bytes*/) {}
  virtual void unpin(void* /*memory*/) noexcept {}

  // Whether the whole range lies in one pinned allocation.
  virtual bool is_pinned(const void* memory, std::size_t bytes) = 0;

  virtual void copy(const Copy& copy, Stream stream) = 0;
  virtual void run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) = 0;
  // Loads the plan's kernels, and queues nothing.
  virtual void load(const Problem& /*problem*/, const Plan& /*plan*/, void* /*workspace*/) {}
  // C = alpha * sums + beta * C, where `sums` are FP32 in lines of 16 bytes, or null for zeros.
  virtual void store(const Problem& problem, const Output& sums, Stream stream) = 0;
  virtual void synchronize(Stream stream) = 0;

  // Holds the result in C against plain FMA sums, and against `theirs`. The addend has the old
  // values. Returns how many of the kGpuVerdicts `verdicts` it will set.
  virtual int judge(const Problem& problem, const Output& theirs, GpuVerdict* verdicts,
                    Stream stream) = 0;
  // How long the GPU takes over what `queue_work` gives the stream. It waits for that.
  virtual double seconds_for(Stream /*stream*/, FunctionRef<void> queue_work) {
    const Stopwatch stopwatch;
    queue_work();
    return stopwatch.seconds();
  }

  // An event that was never recorded counts as reached.
  virtual void record(Event event, Stream stream) = 0;
  virtual void wait(Stream stream, Event event) = 0;
  virtual void wait_on_host(Event event) = 0;
  virtual bool is_reached(Event event) {
    wait_on_host(event);
    return true;
  }
};

inline constexpr int kCurrentDevice = -1;

// These three start the driver, and throw an Error that says why a GPU cannot be used.
int count_devices();
Device& open_device(int ordinal);
bool is_exclusive(int ordinal);  // whether only one process may use it

class DeviceScope {
 public:
  explicit DeviceScope(Device& device) : device_(device), before_(device.enter()) {}
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() { device_.leave(before_); }

 private:
  Device& device_;
  ThreadState before_;
};

class DeviceBuffer {
 public:
  DeviceBuffer(Device& device, std::size_t bytes, Stream stream)
      : device_(device),
        stream_(stream),
        data_(bytes == 0 ? nullptr : device.allocate(bytes, stream)) {}
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer() {
    if (data_ != nullptr) device_.release(data_, stream_);
  }

  void* data() const { return data_; }

 private:
  Device& device_;
  Stream stream_;
  void* data_;
};

}  // namespace fastgemm
