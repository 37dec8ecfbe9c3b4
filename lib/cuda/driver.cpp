#include "cuda/driver.h"

#include <cstring>

#include "core/lazy.h"
#include "core/loader.h"
#include "core/scopes.h"

namespace fastgemm {
namespace {

constinit Lazy<const Driver> driver;
std::atomic<std::uint64_t> changes_searched{0};

const Driver* look_up_driver() {
  const SetupScope scope;
  void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&]<class Function>(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    return function != nullptr;
  };
  Driver found{};
  const bool complete =
      library != nullptr && find("cuPointerGetAttributes", found.pointer_attributes) &&
      find("cuStreamIsCapturing", found.is_capturing) &&
      find("cuStreamSynchronize", found.synchronize) &&
      find("cuThreadExchangeStreamCaptureMode", found.exchange_capture_mode) &&
      find("cuDeviceGetCount", found.count_gpus) &&
      find("cuDevicePrimaryCtxGetState", found.primary_context_state) &&
      find("cuDevicePrimaryCtxRetain", found.retain_primary_context) &&
      find("cuDevicePrimaryCtxRelease_v2", found.release_primary_context) &&
      find("cuCtxGetDevice", found.gpu_of_context) && find("cuCtxSetCurrent", found.set_context);
  return complete ? &driver.get([&] { return std::make_unique<const Driver>(found); }) : nullptr;
}

}  // namespace

const Driver* loaded_driver() {
  if (const Driver* const known = driver.if_made()) return known;
  // From loading the driver to the first device memory takes a hundred times as long.
  constexpr std::uint64_t kAgeInTicks = 1 << 20;
  const std::uint64_t changes = loader_changes(kAgeInTicks);
  if (changes == changes_searched.load(std::memory_order_relaxed)) return nullptr;
  const bool is_loaded = find_module([](const dl_phdr_info& module) {
    return std::strstr(module.dlpi_name, "libcuda.so") != nullptr;
  });
  const Driver* const found = is_loaded ? look_up_driver() : nullptr;
  if (found == nullptr) changes_searched = changes;
  return found;
}

}  // namespace fastgemm
