// Finds the GPUs, and opens each on first use. A failure that cannot pass is remembered, and any
// other is tried again. Nothing here is ever destroyed, since calls may come from exit handlers.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "core/scopes.h"
#include "cuda/cuda_device.h"
#include "cuda/driver.h"
#include "kernels/cuda_check.h"

namespace fastgemm {
namespace {

struct Slot {
  std::atomic<Device*> device{nullptr};
  std::optional<Error> failure;
};

struct Gpus {
  std::vector<Slot> slots;
  std::optional<Error> failure;
};

std::mutex starting;
std::atomic<Gpus*> found{nullptr};

std::string explain(cudaError_t code) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  const auto spell = [](int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
  };
  if (code == cudaErrorInsufficientDriver) {
    constexpr int kLeastDriver = CUDART_VERSION >= 13000 ? 580 : 525;
    return fmt::format(
        "the driver supports CUDA {}, but this library was built with {} and needs driver {} or "
        "later",
        spell(driver), spell(CUDART_VERSION), kLeastDriver);
  }
  if (code == cudaErrorNoDevice) return "no GPU is visible; see CUDA_VISIBLE_DEVICES";
  return fmt::format("the driver did not start: {}", cudaGetErrorString(code));
}

// The driver's answer to a harmless question.
int driver_state() {
  const Driver* const driver = loaded_driver();
  int count = 0;
  return driver != nullptr ? driver->count_gpus(&count) : Driver::kNotStarted;
}

// The driver reserves 13 GiB of address space, and keeps them even if its start then fails.
void check_address_space() {
  constexpr rlim_t kLeastGibibytes = 64;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >> 30 >= kLeastGibibytes) return;
  throw Error(FASTGEMM_OUT_OF_MEMORY,
              fmt::format("the driver would take much of the {} GiB of address space that `ulimit "
                          "-v` allows; allow {} GiB or more",
                          limit.rlim_cur >> 30, kLeastGibibytes));
}

Gpus& start_driver() {
  const SetupScope scope;
  const std::lock_guard lock(starting);
  if (found != nullptr) return *found;
  int count = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  found = code == cudaSuccess ? new Gpus{std::vector<Slot>(static_cast<std::size_t>(count)), {}}
                              : new Gpus{{}, Error(FASTGEMM_DEVICE_ERROR, explain(code))};
  return *found;
}

std::vector<Slot>& slots() {
  // Asked first, since the CUDA runtime never recovers from a start that failed.
  const int state = driver_state();
  if (state == Driver::kInCallback) {
    throw Error(FASTGEMM_NOT_SUPPORTED, "CUDA cannot be used from a stream's callback");
  }
  if (found == nullptr && state != 0) check_address_space();
  Gpus& gpus = found != nullptr ? *found : start_driver();
  if (gpus.failure) throw Error(*gpus.failure);
  return gpus.slots;
}

}  // namespace

int count_devices() { return static_cast<int>(slots().size()); }

bool is_exclusive(int ordinal) {
  slots();
  int mode = cudaComputeModeDefault;
  check_cuda(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, std::max(ordinal, 0)),
             "query the GPU");
  return mode != cudaComputeModeDefault;
}

Device& open_device(int ordinal) {
  std::vector<Slot>& all = slots();
  if (ordinal == kCurrentDevice) check_cuda(cudaGetDevice(&ordinal), "find the current GPU");
  Slot& slot = all.at(static_cast<std::size_t>(ordinal));
  if (Device* const device = slot.device) return *device;

  const SetupScope scope;
  const std::lock_guard lock(starting);
  if (slot.failure) throw Error(*slot.failure);
  try {
    if (slot.device == nullptr) slot.device = new CudaDevice(ordinal);
  } catch (const NoKernelsError& error) {
    slot.failure = error;
    throw;
  }
  return *slot.device;
}

}  // namespace fastgemm
