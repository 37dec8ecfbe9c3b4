#include "cuda/probe.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/error.h"
#include "core/stack.h"
#include "core/ticks.h"
#include "cuda/driver.h"

namespace fastgemm {
namespace {

// A question to the driver takes a lock: 0.1 us from one thread, and 3 us each from sixteen. So
// three kinds of pointer are known to be host memory without one: those in malloc's main heap,
// those on the stack, and those near one that this thread was using a moment ago.
const auto heap_start = reinterpret_cast<std::uintptr_t>(sbrk(0));

bool in_main_heap(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return heap_start != 0 && address >= heap_start &&
         address < reinterpret_cast<std::uintptr_t>(sbrk(0));
}

// The driver maps device and managed memory in whole, aligned regions of 2 MiB. A region cannot
// change sides while a call uses it. Between calls that takes an munmap and a new mapping by the
// driver, and the quickest of those alone lasts 15 us.
constexpr int kRegionBits = 21;
constexpr std::uint64_t kTrustedTicks = 8192;

struct HostRegion {
  std::uintptr_t number;
  std::uint64_t last_used;  // ticks
};
thread_local std::array<HostRegion, 6> recent_regions;

struct Answer {
  int result;
  bool is_unknown;  // to the driver, as ordinary memory is
  Location location;
};

Answer ask(const Driver& driver, const void* pointer) {
  // From cuda.h: the memory's type, whether it is managed, and its GPU.
  constexpr int kAttributes[] = {2, 8, 9};
  constexpr unsigned kDeviceType = 2;
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  void* values[] = {&type, &managed, &ordinal};
  const int result = driver.pointer_attributes(3, kAttributes, values, pointer);
  if (result != 0 || type == 0) return {result, true, {}};
  if (managed != 0) return {0, false, {Memory::managed}};
  return {0, false, type == kDeviceType ? Location{Memory::device, ordinal} : Location{}};
}

// The kernel reads the mask, or fails to, before it refuses the request as meaningless.
bool cpu_can_read(const void* pointer) {
  const std::uintptr_t word = reinterpret_cast<std::uintptr_t>(pointer) & ~std::uintptr_t{7};
  return syscall(SYS_rt_sigprocmask, -1, word, nullptr, 8) == 0 || errno != EFAULT;
}

bool is_capturing(const Driver& driver, Stream stream) {
  int capture = 0;
  return driver.is_capturing(stream, &capture) == 0 && capture != 0;
}

// Returns the driver's result.
int synchronize(const Driver& driver, Stream stream) {
  int capture = 0;
  const int result = driver.is_capturing(stream, &capture);
  if (result != 0) return result;
  if (capture != 0) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                "a call with an operand in host memory cannot be captured in a graph");
  }
  int mode = 2;  // relaxed, or the wait would spoil another thread's capture
  driver.exchange_capture_mode(&mode);
  driver.synchronize(stream);
  driver.exchange_capture_mode(&mode);
  return 0;
}

// A thread with no context means the default stream that the CUDA runtime would give it.
int synchronize_in_primary_contexts(const Driver& driver, Stream stream) {
  int gpus = 0;
  int result = driver.count_gpus(&gpus);
  for (int gpu = 0; gpu < gpus; ++gpu) {
    unsigned flags = 0;
    int is_active = 0;
    void* context = nullptr;
    driver.primary_context_state(gpu, &flags, &is_active);
    if (is_active == 0 || driver.retain_primary_context(&context, gpu) != 0) continue;
    driver.set_context(context);
    result = std::max(result, synchronize(driver, stream));  // a default stream is never captured
    driver.set_context(nullptr);
    driver.release_primary_context(gpu);
  }
  return result;
}

}  // namespace

Probe::Probe(std::optional<Stream> stream) : driver_(loaded_driver()), stream_(stream) {}

Probe::~Probe() {
  if (regions_in_use_ == 0) return;
  const std::uint64_t now = ticks();
  for (std::size_t i = 0; i < recent_regions.size(); ++i) {
    if ((regions_in_use_ >> i & 1) != 0) recent_regions[i].last_used = now;
  }
}

Location Probe::locate(const void* pointer) {
  if (driver_ == nullptr) return {};
  pointers_.at(count_++) = pointer;
  if (in_main_heap(pointer) || on_own_stack(pointer)) return {};

  auto& regions = recent_regions;
  const std::uintptr_t number = reinterpret_cast<std::uintptr_t>(pointer) >> kRegionBits;
  if (began_ == 0) began_ = ticks();
  auto region = std::ranges::find(regions, number, &HostRegion::number);
  if (region == regions.end() || began_ - region->last_used > kTrustedTicks) {
    const Answer answer = ask(*driver_, pointer);
    if (answer.location.memory != Memory::host || answer.result == Driver::kInCallback)
      return answer.location;
    // What a graph allocates is unknown to the driver until the graph runs.
    if (answer.is_unknown && stream_ && is_capturing(*driver_, *stream_))
      return cpu_can_read(pointer) ? Location{} : Location{Memory::device};
    if (region == regions.end())
      region = std::ranges::min_element(regions, {}, &HostRegion::last_used);
  }
  *region = {number, began_};
  regions_in_use_ |= 1U << (region - regions.begin());
  return {};
}

std::optional<int> Probe::programs_gpu() const {
  int gpu = 0;
  int gpus = 0;
  if (driver_ == nullptr || driver_->count_gpus(&gpus) != 0) return std::nullopt;
  if (driver_->gpu_of_context(&gpu) == 0) return gpu;
  for (gpu = 0; gpu < gpus; ++gpu) {
    unsigned flags = 0;
    int is_active = 0;
    if (driver_->primary_context_state(gpu, &flags, &is_active) == 0 && is_active != 0) return gpu;
  }
  return std::nullopt;
}

void Probe::wait_for_stream() const {
  if (driver_ == nullptr || !stream_) return;
  int result = synchronize(*driver_, *stream_);
  if (result == Driver::kNoContext) result = synchronize_in_primary_contexts(*driver_, *stream_);
  // Any other failure means that nothing is queued, and the CPU can still serve the call.
  if (result != Driver::kCaptureImplicit) return;
  // The legacy default stream cannot be waited for now. No copy to ordinary memory can be pending.
  if (!std::all_of(pointers_.begin(), pointers_.begin() + count_,
                   [&](const void* pointer) { return ask(*driver_, pointer).is_unknown; })) {
    throw Error(
        FASTGEMM_NOT_SUPPORTED,
        "the default stream cannot be waited for while a blocking stream is being captured");
  }
}

}  // namespace fastgemm
