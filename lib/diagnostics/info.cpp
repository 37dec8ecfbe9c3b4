#include "diagnostics/info.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

// The GPUs that can be used, by ordinal; null for the others.
using Gpus = std::vector<const DeviceInfo*>;

std::string describe_devices(Gpus& gpus) {
  std::string text = "devices\n";
  try {
    gpus.resize(static_cast<std::size_t>(runtime().count_gpus()));
  } catch (const Error& error) {
    text += fmt::format("  no GPU is in use: {}\n", error.what());
  }
  for (std::size_t ordinal = 0; ordinal < gpus.size(); ++ordinal) {
    try {
      const GpuProfile& profile = runtime().open_gpu(static_cast<int>(ordinal)).profile();
      const DeviceInfo& gpu = profile.info;
      text += fmt::format("  {}: {}, sm_{}, {} multiprocessors, {} GB/s\n", ordinal, gpu.name,
                          gpu.sm, gpu.multiprocessors, static_cast<int>(gpu.memory_gb_per_s));
      const Rates& rates = profile.rates;
      text += fmt::format(
          "     multiply-adds a cycle, {}: fma {}, mma {}, wgmma {}, fma64 {}, mma64 {}\n",
          profile.is_fitted ? "as known" : "as measured", rates.fma, rates.mma, rates.wgmma,
          rates.fma64, rates.mma64);
      gpus[ordinal] = &gpu;
    } catch (const Error& error) {
      text += fmt::format("  {}: not in use: {}\n", ordinal, error.what());
    }
  }
  if (!gpus.empty() && runtime().settings().defaults.placement == Placement::cpu) {
    text += "  no GPU is in use for host memory: FASTGEMM_DEVICE is cpu\n";
  }
  return text;
}

std::string describe_settings() {
  std::string text = "settings\n";
  for (const Setting& setting : all_settings()) {
    text += fmt::format("  {}={}\n", setting.variable, setting.show(runtime().settings()));
  }
  return text;
}

std::string describe_kernels(const Gpus& gpus) {
  std::string text = "kernels\n";
  const auto describe = [&](const auto& spec) {
    std::string ordinals;
    for (std::size_t ordinal = 0; ordinal < gpus.size(); ++ordinal) {
      if (gpus[ordinal] != nullptr && runs_on(spec, *gpus[ordinal])) {
        ordinals += fmt::format(" {}", ordinal);
      }
    }
    text += fmt::format("  {:<30} {}\n", c_name_of(spec),
                        ordinals.empty() ? "no device here" : "runs on device" + ordinals);
  };
  std::ranges::for_each(kCatalog, describe);
  std::ranges::for_each(kResidueKernels, describe);
  return text;
}

}  // namespace

std::string info_text() {
  Gpus gpus;
  const std::string devices = describe_devices(gpus);
  return fmt::format("fastgemm {}\n{}host BLAS\n  {}\n{}{}", FASTGEMM_VERSION, devices,
                     native_caller_blas().host_blas().description(), describe_settings(),
                     describe_kernels(gpus));
}

}  // namespace fastgemm
