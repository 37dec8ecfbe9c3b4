// The conformance suite on device memory, with every kernel that the GPU can run.
#include <cuda.h>
#include <fastgemm/fastgemm.h>

#include <cstdlib>

#include "core/integer.h"
#include "cuda/query_gpu.h"
#include "support/backend.h"
#include "tools/bench/resources.h"

namespace fastgemm::testing {
namespace {

class DeviceBlock : public Block {
 public:
  void copy(void* to, const void* from, std::size_t bytes) const override {
    check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy");
  }
};

class PlainBlock final : public DeviceBlock {
 public:
  explicit PlainBlock(std::size_t bytes) : memory_(static_cast<std::int64_t>(bytes)) {}
  std::byte* data() const override { return memory_.get(); }
  void make_read_only() override {}

 private:
  bench::DeviceArray<std::byte> memory_;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DRIVER(function) driver_function<decltype(function)>(#function)

void check_driver(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("driver error " + std::to_string(result));
}

// Followed by addresses that are reserved but not mapped.
class FencedBlock final : public DeviceBlock {
 public:
  explicit FencedBlock(std::size_t bytes) : bytes_(bytes), mapped_(round_up(bytes, kGranule)) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemGenericAllocationHandle memory = 0;
    check_driver(DRIVER(cuMemAddressReserve)(&start_, mapped_ + kGranule, 0, 0, 0));
    check_driver(DRIVER(cuMemCreate)(&memory, mapped_, &properties, 0));
    check_driver(DRIVER(cuMemMap)(start_, mapped_, 0, memory, 0));
    check_driver(DRIVER(cuMemRelease)(memory));
    allow(CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  }
  ~FencedBlock() override {
    cudaDeviceSynchronize();
    unmap_(start_, mapped_);
    free_(start_, mapped_ + kGranule);
  }

  std::byte* data() const override {
    return reinterpret_cast<std::byte*>(start_ + mapped_ - bytes_);
  }
  void make_read_only() override {
    check_cuda(cudaDeviceSynchronize(), "finish the upload");
    allow(CU_MEM_ACCESS_FLAGS_PROT_READ);
  }

 private:
  static constexpr std::size_t kGranule = std::size_t{2} << 20;

  void allow(CUmemAccess_flags flags) const {
    const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, flags};
    check_driver(DRIVER(cuMemSetAccess)(start_, mapped_, &access, 1));
  }

  std::size_t bytes_;
  std::size_t mapped_;
  CUdeviceptr start_ = 0;
  decltype(cuMemUnmap)* unmap_ = DRIVER(cuMemUnmap);
  decltype(cuMemAddressFree)* free_ = DRIVER(cuMemAddressFree);
};

std::unique_ptr<Block> allocate_device_block(std::size_t bytes, bool fenced) {
  if (fenced) return std::make_unique<FencedBlock>(bytes);
  return std::make_unique<PlainBlock>(bytes);
}

}  // namespace

const bool kBackendHasKernels = true;

// FASTGEMM_TEST_KERNELS keeps only the kernels whose names start with it, for the slow sanitizers.
Backend open_backend() {
  if (cudaFree(nullptr) != cudaSuccess) return {};
  std::vector<Route> routes = routes_on(query_gpu(0));
  std::vector<Route> wide_routes = wide_routes_on(query_gpu(0));
  const char* const prefix = std::getenv("FASTGEMM_TEST_KERNELS");
  if (prefix != nullptr) {
    const auto is_named = [&](const KernelSpec& spec) { return name_of(spec).starts_with(prefix); };
    if (std::ranges::none_of(kCatalog, is_named))
      throw std::runtime_error("no kernel has that name");
    for (std::vector<Route>* some : {&routes, &wide_routes})
      std::erase_if(*some, [&](const Route& route) { return !route.name().starts_with(prefix); });
  }
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "ask how much memory is free");
  return {routes, Speed::gpu, allocate_device_block, free, prefix != nullptr, wide_routes};
}

}  // namespace fastgemm::testing
