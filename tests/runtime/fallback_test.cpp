// Calls that the GPU must not take, or must take in another way than usual.
#include <doctest/doctest.h>

#include <array>
#include <cfenv>
#include <cstring>

#include "runtime/exact_product.h"
#include "runtime/execute.h"
#include "runtime/fake_device.h"

namespace fastgemm::testing {
namespace {

bool ran_on_host() { return std::strcmp(fastgemm_last_kernel(), "host") == 0; }

TEST_CASE("directed rounding keeps a host call on the CPU") {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    const ExactProduct product({30, 30, 30});
    std::fesetround(mode);
    const fastgemm_status status = product.call();
    std::fesetround(FE_TONEAREST);
    CHECK(status == FASTGEMM_SUCCESS);
    CHECK(product.is_right());
    CHECK(ran_on_host() == (mode != FE_TONEAREST));
  }
}

TEST_CASE("a batch or a side that kernels cannot count stays on the CPU") {
  CallOptions on_gpu;
  on_gpu.placement = Placement::gpu;
  for (std::int64_t Problem::*const size :
       {&Problem::batch, &Problem::m, &Problem::n, &Problem::k}) {
    Problem problem{.m = 1, .n = 1, .k = 1};
    problem.*size = kMaxSize;
    CHECK_FALSE(plainly_suits_cpu(problem, on_gpu));
    ++(problem.*size);
    CHECK(plainly_suits_cpu(problem, on_gpu));
  }
}

TEST_CASE("host matrices may lie at any address, for the GPU and for the CPU") {
  for (const Element type : kElements) {
    for (const fastgemm_device device : {FASTGEMM_DEVICE_GPU, FASTGEMM_DEVICE_CPU}) {
      ExactProduct product({.m = 40, .n = 30, .k = 20, .input = type, .output = type});
      std::array<std::vector<std::byte>, 3> copies;
      for (const auto matrix : {ExactProduct::kA, ExactProduct::kB, ExactProduct::kC}) {
        copies[matrix].resize(product.storage(matrix).size() + 1);
        std::ranges::copy(product.storage(matrix), copies[matrix].begin() + 1);
      }
      product.problem().a.data = &copies[0][1];
      product.problem().b.data = &copies[1][1];
      product.problem().c.data = &copies[2][1];
      CHECK(product.call(device) == FASTGEMM_SUCCESS);
      CHECK(ran_on_host() == (device == FASTGEMM_DEVICE_CPU));
      std::copy(copies[2].begin() + 1, copies[2].end(), product.storage(ExactProduct::kC).begin());
      CHECK(product.is_right());
    }
  }
}

struct OnFakeGpu {
  OnFakeGpu() {
    for (const auto matrix : {ExactProduct::kA, ExactProduct::kB, ExactProduct::kC})
      product.place(matrix, gpu, FakeDevice::Kind::device);
    options.size = sizeof options;
    options.kernel = "mma_f16x3_128x128x32";
    gpu.scratch.requests = 0;
  }
  ~OnFakeGpu() { gpu.controls = {}; }

  fastgemm_status call() {
    const Problem& p = product.problem();
    const fastgemm_status status =
        fastgemm_gemm(0, 0, 101, 111, 111, p.m, p.n, p.k, p.alpha.as<float>(), p.a.data, p.a.ld, 0,
                      p.b.data, p.b.ld, 0, p.beta.as<float>(), p.c.data, p.c.ld, 0, 1, &options);
    gpu.synchronize(nullptr);
    return status;
  }
  bool allocated() const { return gpu.scratch.requests != 0; }

  FakeDevice& gpu = the_gpu();
  ExactProduct product{{64, 64, 128}};
  fastgemm_options options{};
};

TEST_CASE_FIXTURE(OnFakeGpu, "a GPU without memory pools takes a kernel with no workspace") {
  for (const bool has_pools : {false, true}) {
    gpu.controls.has_pools = has_pools;
    product.restore();
    CHECK(call() == FASTGEMM_SUCCESS);
    CHECK(product.is_right());
    CHECK(allocated() == has_pools);
    CHECK((std::strcmp(fastgemm_last_kernel(), options.kernel) == 0) == has_pools);
  }
}

TEST_CASE_FIXTURE(OnFakeGpu, "a call with the caller's workspace allocates nothing") {
  const Problem& p = product.problem();
  std::size_t bytes = 0;
  REQUIRE(fastgemm_workspace_size(0, 0, 101, 111, 111, p.m, p.n, p.k, p.a.data, p.a.ld, 0, p.b.data,
                                  p.b.ld, 0, p.c.data, p.c.ld, 0, 1, &options,
                                  &bytes) == FASTGEMM_SUCCESS);
  REQUIRE(bytes > 0);
  std::vector<std::byte> workspace(bytes + 1);
  options.workspace = &workspace[1];
  options.workspace_size = bytes;
  CHECK(call() == FASTGEMM_INVALID_ARGUMENT);  // it is host memory
  CHECK(product.is_untouched());

  const std::int64_t misuses = gpu.counts.misuses;
  for (const std::size_t size : {bytes, bytes / 2, std::size_t{1}}) {
    gpu.declare(options.workspace, options.workspace_size = size, FakeDevice::Kind::device);
    product.restore();
    CHECK(call() == FASTGEMM_SUCCESS);
    CHECK(product.is_right());
    CHECK((std::strcmp(fastgemm_last_kernel(), options.kernel) == 0) == (size == bytes));
  }
  gpu.forget(options.workspace);
  CHECK_FALSE(allocated());
  CHECK(gpu.counts.misuses == misuses);
}

}  // namespace
}  // namespace fastgemm::testing
