// The few driver functions used here are declared by hand, so that a build without the toolkit can
// still tell a device pointer from one that the CPU may follow.
#include "cuda/probe.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <mutex>

#include "core/error.h"

namespace fastgemm {

struct Probe::Driver {
  int (*pointer_attributes)(unsigned count, const int* attributes, void** values,
                            const void* pointer);
  int (*is_capturing)(Stream stream, int* status);
  int (*synchronize)(Stream stream);
};

namespace {

// From cuda.h.
constexpr int kAttributeMemoryType = 2;
constexpr int kAttributeIsManaged = 8;
constexpr int kAttributeOrdinal = 9;
constexpr unsigned kMemoryTypeDevice = 2;
constexpr int kErrorCaptureImplicit = 906;

// A fork in the middle of a walk would leave the child with the loader's lock held.
std::mutex walking;
[[maybe_unused]] const int fork_guard =
    pthread_atfork([] { walking.lock(); }, [] { walking.unlock(); }, [] { walking.unlock(); });

// No device memory lies in malloc's main heap or on a stack. That saves asking the driver, which
// would take longer than a tiny product.
const auto heap_start = reinterpret_cast<std::uintptr_t>(sbrk(0));

bool in_main_heap(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return heap_start != 0 && address >= heap_start &&
         address < reinterpret_cast<std::uintptr_t>(sbrk(0));
}

bool on_own_stack(const void* pointer) {
  struct Range {
    void* start = nullptr;
    std::size_t bytes = 0;
  };
  thread_local const Range stack = [] {
    Range range;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return range;
    pthread_attr_getstack(&attributes, &range.start, &range.bytes);
    pthread_attr_destroy(&attributes);
    return range;
  }();
  // Only above this frame: an unlimited stack's range takes in what is mapped below it later.
  const auto start = reinterpret_cast<std::uintptr_t>(stack.start);
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return frame >= start && address >= frame && address < start + stack.bytes;
}

// Walks the loaded libraries only when one has been added since the last walk.
bool driver_is_loaded() {
  static std::atomic<std::uint64_t> loads_seen{0};
  struct Search {
    std::uint64_t loads = 0;
    bool found = false;
  } search;
  const std::lock_guard lock(walking);
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
        auto& state = *static_cast<Search*>(data);
        state.loads = library->dlpi_adds;
        if (state.loads == loads_seen.load(std::memory_order_relaxed)) return 1;
        state.found = std::strstr(library->dlpi_name, "libcuda.so") != nullptr;
        return state.found ? 1 : 0;
      },
      &search);
  if (!search.found) loads_seen.store(search.loads, std::memory_order_relaxed);
  return search.found;
}

template <class Function>
bool look_up(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace

Probe::Probe() {
  static std::atomic<const Driver*> known{nullptr};
  driver_ = known.load(std::memory_order_acquire);
  if (driver_ != nullptr || !driver_is_loaded()) return;

  void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  Driver found{};
  if (library != nullptr && look_up(library, "cuPointerGetAttributes", found.pointer_attributes) &&
      look_up(library, "cuStreamIsCapturing", found.is_capturing) &&
      look_up(library, "cuStreamSynchronize", found.synchronize)) {
    static const Driver kept = found;
    driver_ = &kept;
    known.store(driver_, std::memory_order_release);
  }
}

Location Probe::locate(const void* pointer) const {
  if (driver_ == nullptr || in_main_heap(pointer) || on_own_stack(pointer)) return {};
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  const int attributes[] = {kAttributeMemoryType, kAttributeIsManaged, kAttributeOrdinal};
  void* values[] = {&type, &managed, &ordinal};
  if (driver_->pointer_attributes(3, attributes, values, pointer) != 0) return {};
  if (managed != 0) return {Memory::managed};
  return type == kMemoryTypeDevice ? Location{Memory::device, ordinal} : Location{};
}

void Probe::wait_for(Stream stream) const {
  if (driver_ == nullptr) return;
  int capture = 0;
  const int result = driver_->is_capturing(stream, &capture);
  if (capture != 0 || result == kErrorCaptureImplicit) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                "a call with an operand in host memory cannot be captured in a graph");
  }
  // Without a working context nothing is queued, and the CPU can still serve the call.
  if (result == 0) driver_->synchronize(stream);
}

}  // namespace fastgemm
