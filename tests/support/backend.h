// Where the conformance suite runs: the host path, a real GPU, or the emulated one. Each test
// program links one definition of open_backend.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/catalog.h"

namespace fastgemm::testing {

// One way to compute a product of one input type.
struct Route {
  const KernelSpec* kernel;  // null for the CPU, or for the planner's choice
  Element input;
  Math math;
  bool on_gpu;

  std::string name() const {
    return kernel != nullptr ? name_of(*kernel) : (on_gpu ? "auto" : "host");
  }
};

// Memory that the backend computes on.
class Block {
 public:
  Block() = default;
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  virtual ~Block() = default;

  virtual std::byte* data() const = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) const = 0;
  virtual void make_read_only() = 0;  // only for fenced blocks
};

enum class Speed : std::uint8_t { emulated, cpu, gpu };

struct Backend {
  std::vector<Route> routes;  // none, if this machine cannot run the tests
  Speed speed;
  // A fenced block ends at the last byte of its mapping. Others start on 256 bytes.
  std::unique_ptr<Block> (*allocate)(std::size_t bytes, bool fenced);
  std::size_t free_bytes = SIZE_MAX;
  bool narrowed = false;             // to the kernels that the user named
  std::vector<Route> wide_routes{};  // the kernels for double and complex values
};

Backend open_backend();

// Known before main, for skipping the cases that are about kernels.
extern const bool kBackendHasKernels;

const Backend& backend();

// Every kernel that the GPU can run with FP32 sums, and the planner's choice for each such type.
std::vector<Route> routes_on(const DeviceInfo& device);
std::vector<Route> wide_routes_on(const DeviceInfo& device);

std::unique_ptr<Block> allocate_host_block(std::size_t bytes, bool fenced);

}  // namespace fastgemm::testing
