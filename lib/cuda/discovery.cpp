// Finds the cards, and opens each on first use. Nothing here is ever destroyed, since calls may
// come from exit handlers.
#include <mutex>
#include <optional>
#include <vector>

#include "cuda/cuda_device.h"
#include "kernels/cuda_check.h"

namespace fastgemm {
namespace {

struct Slot {
  std::once_flag once;
  Device* device = nullptr;
  std::optional<Error> failure;
};

struct Cards {
  std::vector<Slot> slots;
  std::optional<Error> failure;
};

std::string explain(cudaError_t code) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  const auto spell = [](int version) {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
  };
  if (code == cudaErrorInsufficientDriver) {
    return "the driver supports CUDA " + spell(driver) + ", but this library was built with " +
           spell(CUDART_VERSION);
  }
  if (code == cudaErrorNoDevice) return "no card is visible; see CUDA_VISIBLE_DEVICES";
  return std::string("the driver did not start: ") + cudaGetErrorString(code);
}

Cards& cards() {
  static Cards* const found = [] {
    int count = 0;
    const cudaError_t code = cudaGetDeviceCount(&count);
    if (code != cudaSuccess) return new Cards{{}, Error(FASTGEMM_DEVICE_ERROR, explain(code))};
    return new Cards{std::vector<Slot>(static_cast<std::size_t>(count)), {}};
  }();
  if (found->failure) throw Error(*found->failure);
  return *found;
}

}  // namespace

int count_devices() { return static_cast<int>(cards().slots.size()); }

Device& open_device(int ordinal) {
  std::vector<Slot>& slots = cards().slots;
  if (ordinal == kCurrentDevice) check_cuda(cudaGetDevice(&ordinal), "find the current card");
  Slot& slot = slots.at(static_cast<std::size_t>(ordinal));
  std::call_once(slot.once, [&] {
    try {
      slot.device = new CudaDevice(ordinal);
    } catch (const Error& error) {
      if (error.status() == FASTGEMM_OUT_OF_MEMORY) throw;  // may pass, so try again next time
      slot.failure = error;
    }
  });
  if (slot.failure) throw Error(*slot.failure);
  return *slot.device;
}

}  // namespace fastgemm
