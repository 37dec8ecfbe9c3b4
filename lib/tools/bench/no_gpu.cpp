// Stands in for the GPU in a build without the CUDA toolkit.
#include "core/error.h"
#include "tools/bench/gpu.h"

namespace fastgemm::bench {
namespace {

[[noreturn]] void refuse() {
  throw Error(FASTGEMM_NOT_SUPPORTED, "this command was built without the CUDA toolkit");
}

}  // namespace

std::optional<DeviceInfo> open_gpu(int /*ordinal*/) { return std::nullopt; }

std::unique_ptr<Workload> device_workload(const Shape& /*shape*/, Element /*type*/,
                                          const CublasPeer* /*cublas*/) {
  refuse();
}

std::shared_ptr<void> copy_to_gpu(std::span<const std::byte> /*bytes*/) { refuse(); }

void transfer(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { refuse(); }

double microseconds_on_gpu(const std::function<void()>& /*queue_work*/) { refuse(); }

Multiply with_copies(const Multiply& /*on_gpu*/, const Shape& /*shape*/, Element /*type*/) {
  refuse();
}

}  // namespace fastgemm::bench
