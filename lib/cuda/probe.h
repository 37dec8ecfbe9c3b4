// Questions for a driver that the process has already loaded. None of them loads or starts it, so a
// program that makes only small calls on ordinary memory never pays for CUDA.
#pragma once

#include <cstdint>

#include "cuda/device.h"

namespace fastgemm {

enum class Memory : std::uint8_t { host, managed, device };  // pinned memory counts as host

struct Location {
  Memory memory = Memory::host;
  int ordinal = kCurrentDevice;
};

class Probe {
 public:
  Probe();

  Location locate(const void* pointer) const;

  // Throws an Error if the stream is being captured, since its work will not run now.
  void wait_for(Stream stream) const;

 private:
  struct Driver;
  const Driver* driver_ = nullptr;
};

}  // namespace fastgemm
