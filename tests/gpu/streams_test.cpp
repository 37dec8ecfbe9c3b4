// Streams, graphs, kinds of memory and the caller's CUDA state.
#include <doctest/doctest.h>
#include <fastgemm/cblas.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <future>

#include "support/checks.h"
#include "tools/bench/resources.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("streams");

class OwnStream {
 public:
  OwnStream() {
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { cudaStreamDestroy(stream_); }
  cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

void finish_all() { check_cuda(cudaDeviceSynchronize(), "finish"); }

fastgemm_status queue(const Product& product, const Route& route, const OwnStream& stream) {
  fastgemm_options options = product.options_for(route);
  options.stream = stream.get();
  return invoke(product.call(), &options);
}

// Repacked, sliced and, for FP32, repaired: every launch that a call can make.
Case elaborate_case() {
  // In every third row, each term is a value that three FP16 products lose, times one that they
  // keep.
  const auto values = [](Place at) {
    const bool is_lost = at.row % 3 == 0 && (at.l % 2 == 0) == at.in_b;
    return std::ldexp(Generator{Data::normal, 1, 1}(at), is_lost ? -35 : 0);
  };
  return {.m = 301, .n = 203, .k = 517, .values = values, .split_k = 3};
}

TEST_CASE("a call can be captured in a graph, and replayed") {
  Case test = elaborate_case();
  test.wide_result = true;
  check(test, one_of_each, [](const Route& route, const Product& product, const Verdict& direct) {
    const OwnStream stream;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK(queue(product, route, stream) == FASTGEMM_SUCCESS);
    REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
    for (int replay = 0; replay < 2; ++replay) {
      product.reset();
      finish_all();
      REQUIRE(cudaGraphLaunch(runnable, stream.get()) == cudaSuccess);
      finish_all();
      CHECK(product.judge(route.math).values == direct.values);
    }
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
  });
}

TEST_CASE("an update of a graph by another capture is refused, or gives the right result") {
  constexpr int kSide = 4096;
  constexpr std::size_t kCount = std::size_t{kSide} * kSide;
  const bench::DeviceArray<float> matrices(3 * kCount);
  const std::vector<float> ones(2 * kCount, 1);
  float* const c = matrices.get() + 2 * kCount;
  check_cuda(cudaMemcpy(matrices.get(), ones.data(), 2 * kCount * sizeof(float), cudaMemcpyDefault),
             "copy A and B");
  const OwnStream stream;
  fastgemm_options options{};
  options.size = sizeof options;
  options.stream = stream.get();
  options.kernel = "wgmma_f16x3_128x128x64";
  cudaGraphExec_t runnable = nullptr;
  float alpha = 0;
  int updates = 0;
  // The same three kernels, with clusters of several sizes and with none.
  for (const auto& [m, slices] : std::initializer_list<std::pair<int, int>>{
           {kSide, 1}, {kSide, 1}, {128, 1}, {128, 2}, {128, 3}, {128, 1}, {kSide, 1}}) {
    INFO(m, " rows in ", slices, " slices");
    options.split_k = slices;
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK(fastgemm_sgemm(FASTGEMM_ROW_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_NO_TRANS, m, kSide, kSide,
                         ++alpha, matrices.get(), kSide, matrices.get() + kCount, kSide, 0, c,
                         kSide, &options) == FASTGEMM_SUCCESS);
    REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
    cudaGraphExecUpdateResultInfo why{};
    if (runnable != nullptr && cudaGraphExecUpdate(runnable, graph, &why) == cudaSuccess) {
      ++updates;
    } else {
      if (runnable != nullptr) cudaGraphExecDestroy(runnable);
      cudaGetLastError();
      REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
    }
    REQUIRE(cudaGraphLaunch(runnable, stream.get()) == cudaSuccess);
    finish_all();
    cudaGraphDestroy(graph);
    std::vector<float> result(static_cast<std::size_t>(m) * kSide);
    check_cuda(cudaMemcpy(result.data(), c, result.size() * sizeof(float), cudaMemcpyDefault),
               "read C");
    CHECK(std::ranges::count(result, alpha * kSide) == std::ssize(result));
  }
  CHECK(updates > 0);
  cudaGraphExecDestroy(runnable);
}

TEST_CASE("the same call gives the same bits 100 times, with other work on the GPU") {
  const Product other({.m = 700, .n = 700, .k = 700}, Element::f32);
  const Route planned{nullptr, Element::f32, Math::fp32, true};
  const OwnStream mine;
  const OwnStream theirs;
  Case test = elaborate_case();
  test.wide_result = true;
  check(test, any_route, [&](const Route& route, const Product& product, const Verdict& first) {
    const Call call = product.call();
    const std::size_t bytes = first.values.size() * sizeof(float);
    std::vector<float> expected(first.values.size());
    std::vector<float> seen(first.values.size());
    check_cuda(cudaMemcpy(expected.data(), call.c, bytes, cudaMemcpyDefault), "copy");
    int differing = 0;
    for (int repeat = 0; repeat < 100; ++repeat) {
      REQUIRE(queue(other, planned, theirs) == FASTGEMM_SUCCESS);
      cudaMemsetAsync(call.c, 0xff, bytes, mine.get());
      REQUIRE(queue(product, route, mine) == FASTGEMM_SUCCESS);
      check_cuda(cudaMemcpyAsync(seen.data(), call.c, bytes, cudaMemcpyDefault, mine.get()),
                 "copy");
      check_cuda(cudaStreamSynchronize(mine.get()), "finish");
      differing += seen != expected ? 1 : 0;
    }
    CHECK(differing == 0);
  });
  finish_all();
  CHECK(other.judge(Math::fp32).inexact == 0);
}

TEST_CASE("threads that share a stream do not share a workspace") {
  const Route sliced{nullptr, Element::f32, Math::fp32, true};
  const OwnStream stream;
  const auto count_wrong = [&](std::int64_t k) {
    const Product product({.m = 100, .n = 100, .k = k, .beta = 1, .split_k = 4}, Element::f32);
    finish_all();
    fastgemm_options options = product.options_for(sliced);
    options.stream = stream.get();
    Call call = product.call();
    // The later calls cancel in pairs, so any wrong one shows in C.
    for (int repeat = 0; repeat < 1001; ++repeat, call.alpha = -call.alpha.re) {
      if (invoke(call, &options) != FASTGEMM_SUCCESS) return std::int64_t{-1};
    }
    finish_all();
    return std::int64_t{product.judge(Math::fp32).inexact};
  };
  auto other = std::async(std::launch::async, count_wrong, 600);
  CHECK(count_wrong(700) == 0);
  CHECK(other.get() == 0);
}

TEST_CASE("each call sees the result of the call before it") {
  // Kernels start early, so one that did not wait would read an old C.
  const Case once{.m = 600, .n = 500, .k = 136, .beta = 1, .wide_result = true};
  check(once, any_route, [](const Route& route, const Product& product, const Verdict& after_one) {
    const fastgemm_options options = product.options_for(route);
    Call call = product.call();
    for (int repeat = 0; repeat < 20; ++repeat) {
      call.alpha = -call.alpha.re;
      REQUIRE(invoke(call, &options) == FASTGEMM_SUCCESS);
    }
    CHECK(product.judge(route.math).values == after_one.values);
  });
}

// One matrix of each kind of memory.
class Kinds {
 public:
  static constexpr int kSide = 96;
  static constexpr std::size_t kCount = std::size_t{kSide} * kSide;

  explicit Kinds(float value) : ordinary_(kCount, value) {
    at_[0] = ordinary_.data();
    check_cuda(cudaMallocHost(&at_[1], kCount * sizeof(float)), "pin");
    check_cuda(cudaMallocManaged(&at_[2], kCount * sizeof(float)), "allocate");
    check_cuda(cudaMalloc(&at_[3], kCount * sizeof(float)), "allocate");
    check_cuda(cudaMallocAsync(&at_[4], kCount * sizeof(float), nullptr), "allocate");
    for (std::size_t kind = 1; kind < at_.size(); ++kind)
      cudaMemcpy(at_[kind], at_[0], kCount * sizeof(float), cudaMemcpyDefault);
    finish_all();
  }
  Kinds(const Kinds&) = delete;
  Kinds& operator=(const Kinds&) = delete;
  ~Kinds() {
    cudaFreeHost(at_[1]);
    for (std::size_t kind = 2; kind < at_.size(); ++kind) cudaFree(at_[kind]);
  }

  float* operator[](std::size_t kind) const { return static_cast<float*>(at_[kind]); }

  // Reads on a stream that waits for no other, so the call must have finished by itself.
  bool all_equal(std::size_t kind, float value, const OwnStream& reader) const {
    std::vector<float> values(kCount);
    cudaMemcpyAsync(values.data(), at_[kind], kCount * sizeof(float), cudaMemcpyDefault,
                    reader.get());
    cudaStreamSynchronize(reader.get());
    return values == std::vector(kCount, value);
  }

 private:
  std::vector<float> ordinary_;
  std::array<void*, 5> at_{};
};

TEST_CASE("a BLAS call takes any mix of memory, and returns with C complete") {
  constexpr int kSide = Kinds::kSide;
  const OwnStream reader;
  const Kinds a(2);
  const Kinds b(3);
  const Kinds c(1);
  for (std::size_t c_kind = 0; c_kind < 5; ++c_kind) {
    float expected = 1;
    for (std::size_t inputs = 0; inputs < 25; ++inputs) {
      INFO("kinds ", inputs / 5, " ", inputs % 5, " ", c_kind);
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, kSide, kSide, kSide, 1, a[inputs / 5],
                  kSide, b[inputs % 5], kSide, 1, c[c_kind], kSide);
      expected += 6 * kSide;
      REQUIRE(fastgemm_last_status() == FASTGEMM_SUCCESS);
      REQUIRE(c.all_equal(c_kind, expected, reader));
    }
  }
}

TEST_CASE("a host operand is refused during capture, and waited for otherwise") {
  constexpr int kSide = Kinds::kSide;
  const OwnStream stream;
  const Kinds a(0);
  const Kinds b(3);
  const Kinds c(1);
  fastgemm_options options{};
  options.size = sizeof options;
  options.stream = stream.get();
  const auto multiply = [&] {
    return fastgemm_sgemm(FASTGEMM_COL_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_NO_TRANS, kSide, kSide,
                          kSide, 1, a[1], kSide, b[0], kSide, 0, c[0], kSide, &options);
  };
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK(multiply() == FASTGEMM_NOT_SUPPORTED);
  CHECK(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  CHECK(c[0][0] == 1);

  // The stream fills pinned A, but only after a delay.
  const Product delay({.m = 2048, .n = 2048, .k = 2048}, Element::f32);
  REQUIRE(queue(delay, {nullptr, Element::f32, Math::strict, true}, stream) == FASTGEMM_SUCCESS);
  cudaMemcpyAsync(a[1], b[3], Kinds::kCount * sizeof(float), cudaMemcpyDefault, stream.get());
  CHECK(multiply() == FASTGEMM_SUCCESS);
  CHECK(c.all_equal(0, 9 * kSide, stream));
}

TEST_CASE("calls work after cudaDeviceReset, and leave the last CUDA error alone") {
  check_exact({.m = 200, .n = 200, .k = 201}, one_of_each);
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  CHECK(cudaSetDevice(-1) == cudaErrorInvalidDevice);
  check_exact({.m = 200, .n = 200, .k = 201}, one_of_each);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
