// Counts and times one call for a summary. On a GPU it times only a sample of the calls, with
// events that are read later, so the program never waits. While nothing is counted, it does
// nothing.
#pragma once

#include <fastgemm/fastgemm.h>

#include "core/call.h"
#include "core/function_ref.h"
#include "core/stopwatch.h"
#include "cuda/stream_timer.h"

namespace fastgemm {

// Plain data, so that a call may be abandoned. No function here throws, or changes errno.
class CallMeter {
 public:
  using FindStream = FunctionRef<std::optional<Stream>>;

  // For a call that only queues work, and for one that may also do it before it returns.
  // `find_stream` must last until start().
  void queues_on(FindStream find_stream) {
    find_stream_ = find_stream;
    only_queues_ = true;
  }
  void may_queue_on(FindStream find_stream) { find_stream_ = find_stream; }

  void start(const Call& call) noexcept;
  void start(const char* routine, const char* type) noexcept;  // one whose sizes are not known

  // `reason` is null for a call that was served. `type` replaces the one of start().
  void ran(const char* side, const char* reason, const char* type = nullptr) {
    side_ = side;
    reason_ = reason;
    if (type != nullptr) type_ = type;
  }

  void stop() noexcept;

 private:
  FindStream find_stream_{};
  const char* routine_ = "";
  const char* type_ = "";
  const char* side_ = "";
  const char* reason_ = nullptr;
  CallShape size_class_{};
  std::uint64_t multiply_adds_ = 0;
  std::uint64_t calls_ = 1;             // that this one counts for
  std::optional<Stopwatch> on_host_{};  // set while the call is counted
  bool only_queues_ = false;
  bool is_captured_ = false;
  bool is_sampled_ = false;
  StreamTimer on_gpu_{};
};

// Adds the times that have come in since the last call, before a report.
void collect_gpu_times() noexcept;

// Of a thread's small cuBLAS calls beyond the first thousand, only a sample is metered, and each of
// those counts for the ones before it. If this returns false, the call must be metered.
bool leave_small_call_unmetered() noexcept;

// The meter of the cuBLAS call that this thread is in, which spans whichever library runs it.
CallMeter* meter_of_offer();

}  // namespace fastgemm

// Around a call of libfastgemm-cublas.so. The first returns what the second must be given.
extern "C" FASTGEMM_API fastgemm::CallMeter* fastgemm_private_begin_metering(
    fastgemm::CallMeter* meter) noexcept;
extern "C" FASTGEMM_API void fastgemm_private_end_metering(fastgemm::CallMeter* outer) noexcept;
