// Finds out where one call's matrices lie, and waits for its stream, without starting CUDA.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cuda/device.h"

namespace fastgemm {

enum class Memory : std::uint8_t { host, managed, device };  // pinned memory counts as host

struct Location {
  Memory memory = Memory::host;
  int ordinal = kCurrentDevice;
};

struct Driver;

// It must last as long as the call uses the matrices.
class Probe {
 public:
  // `stream` is given for a call that is ordered on one.
  explicit Probe(std::optional<Stream> stream = std::nullopt);
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();  // NOLINT(performance-trivially-destructible): only the tests' stand-ins are trivial

  // For at most eight pointers.
  Location locate(const void* pointer);

  // That of the thread's CUDA context, or else any on which the program has one.
  std::optional<int> programs_gpu() const;

  // Throws an Error if the stream is being captured, since its work will not run now.
  void wait_for_stream() const;

 private:
  const Driver* driver_ = nullptr;
  std::optional<Stream> stream_;
  std::array<const void*, 8> pointers_;
  std::size_t count_ = 0;
  std::uint64_t began_ = 0;      // ticks
  unsigned regions_in_use_ = 0;  // bits, of the thread's recent host regions
};

}  // namespace fastgemm
