// Where these tests run: each test program links either a real GPU or the emulation.
#pragma once

#include <cstddef>
#include <memory>

#include "kernels/device_info.h"

namespace fastgemm::testing {

struct Gpu {
  DeviceInfo info;
  bool has_wgmma;
  bool is_emulated;
};

const Gpu& the_gpu();

// Starts on 256 bytes, and has all its bits set.
std::shared_ptr<std::byte> allocate_on_gpu(std::size_t bytes);

// In either direction. Waits for all earlier work.
void copy_bytes(void* to, const void* from, std::size_t bytes);

}  // namespace fastgemm::testing
