#include <cstring>

#include "residues/gpu.h"
#include "support/run_tests.h"

namespace fastgemm::testing {

const Gpu& the_gpu() {
  static const Gpu gpu{{.name = "CPU emulation",
                        .sm = 90,
                        .multiprocessors = 4,
                        .clock_ghz = 1,
                        .memory_gb_per_s = 100,
                        .sm90_features = true},
                       true,
                       true};
  return gpu;
}

std::shared_ptr<std::byte> allocate_on_gpu(std::size_t bytes) {
  constexpr std::align_val_t kAlignment{256};
  return {static_cast<std::byte*>(std::memset(operator new(bytes, kAlignment), 0xff, bytes)),
          [](std::byte* memory) { operator delete(memory, kAlignment); }};
}

void copy_bytes(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

}  // namespace fastgemm::testing

int main(int argc, char** argv) { return fastgemm::testing::run_tests(argc, argv); }
