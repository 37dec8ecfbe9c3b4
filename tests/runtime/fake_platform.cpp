// Takes the place of lib/cuda, with the fake device as the machine's GPUs.
#include <cstdlib>

#include "core/error.h"
#include "cuda/probe.h"
#include "runtime/fake_device.h"

namespace fastgemm {

bool testing::no_gpu = false;
std::atomic<bool> testing::gpu_is_busy{false};
std::atomic<bool> testing::gpu_is_slow_to_start{false};

testing::FakeDevice& testing::the_gpu() {
  static auto* const gpu = new FakeDevice;
  return *gpu;
}

#ifdef FAKE_LIBRARY
// Before any thread can, since a fork during a static's initialisation leaves the child waiting.
[[gnu::constructor]] static void make_the_gpu() { testing::the_gpu(); }
#endif

int count_devices() { return 4; }

bool is_exclusive(int /*ordinal*/) { return std::getenv("FAKE_GPU_IS_EXCLUSIVE") != nullptr; }

Device& open_device(int /*ordinal*/) {
  testing::gpu_is_slow_to_start.wait(true);
  if (testing::no_gpu) throw Error(FASTGEMM_DEVICE_ERROR, "no NVIDIA driver is installed");
  if (std::getenv("FAKE_GPU_IS_FULL") != nullptr) testing::the_gpu().controls.capacity = 0;
  return testing::the_gpu();
}

Probe::Probe(std::optional<Stream> stream) : stream_(stream) {}
Probe::~Probe() = default;

Location Probe::locate(const void* pointer) {
  const bool on_gpu = testing::the_gpu().holds(pointer, 1, testing::FakeDevice::Kind::device);
  return on_gpu ? Location{Memory::device, 0} : Location{};
}

// As a library, it stands for a program that does not use the GPU itself.
std::optional<int> Probe::programs_gpu() const {
#ifdef FAKE_LIBRARY
  return std::nullopt;
#else
  return 0;
#endif
}

void Probe::wait_for_stream() const {
  if (stream_ && testing::the_gpu().controls.capturing)
    throw Error(FASTGEMM_NOT_SUPPORTED, "capturing");
}

}  // namespace fastgemm
