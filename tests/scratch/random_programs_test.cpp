// Seeded random programs of streams, threads, captures, concurrent replays and a nearly full GPU
// give the same results alone and under fastgemm, within the cap. FASTGEMM_CUBLAS is `always`.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <doctest/doctest.h>
#include <fastgemm/fastgemm.h>

#include <array>
#include <atomic>
#include <cstring>
#include <random>
#include <thread>

#include "core/stopwatch.h"
#include "scratch/machine.h"
#include "support/run_tests.h"

namespace fastgemm::testing {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr int kThreads = 3;
// Any target sends a call to cuBLAS.
constexpr int kMultiprocessors = 64;

struct Shape {
  int m;
  int n;
  int k;
  bool is_bfloat16 = false;  // and goes to cublasLtMatmul
};

// They need from 2 to 270 MiB of scratch memory.
constexpr auto kShapes = std::to_array<Shape>({{1024, 768, 1024},
                                               {128, 128, 65536},
                                               {1000, 1000, 4001},
                                               {2048, 2048, 2048},
                                               {4096, 2048, 4096},
                                               {4096, 4096, 8192},
                                               {250, 16384, 1024, true}});

struct Product {
  Shape shape;
  std::size_t first_a;  // in the inputs
  std::size_t first_b;
  float* c;
  std::byte* workspace;
  machine::Stream stream;
};

void add_with_gemm(cublasHandle_t handle, const Product& product, bool is_alone) {
  const auto& [m, n, k, is_bfloat16] = product.shape;
  const auto* const inputs = static_cast<const float*>(machine::inputs(false));
  const float one = 1;
  cublasSetStream(handle, static_cast<cudaStream_t>(product.stream));
  cublasSetWorkspace(handle, product.workspace, kMiB);
  cublasSetSmCountTarget(handle, is_alone ? kMultiprocessors : 0);
  CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, inputs + product.first_a, m,
                    inputs + product.first_b, k, &one, product.c, m) == CUBLAS_STATUS_SUCCESS);
}

// All such calls share one workspace, which cuBLASLt does not use at this shape.
void add_with_matmul(cublasLtHandle_t handle, const Product& product, bool is_alone) {
  const auto& [m, n, k, is_bfloat16] = product.shape;
  const auto* const inputs = static_cast<const std::uint16_t*>(machine::inputs(true));
  cublasLtMatmulDescOpaque_t matmul{};
  cublasLtMatmulDescInit(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const int target = is_alone ? kMultiprocessors : 0;
  cublasLtMatmulDescSetAttribute(&matmul, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, &target,
                                 sizeof target);
  const auto layout = [](cudaDataType type, int rows, int cols) {
    cublasLtMatrixLayoutOpaque_t made{};
    cublasLtMatrixLayoutInit(&made, type, static_cast<std::uint64_t>(rows),
                             static_cast<std::uint64_t>(cols), rows);
    return made;
  };
  std::array layouts{layout(CUDA_R_16BF, m, k), layout(CUDA_R_16BF, k, n),
                     layout(CUDA_R_32F, m, n)};
  const float one = 1;
  CHECK(cublasLtMatmul(handle, &matmul, &one, inputs + product.first_a, &layouts[0],
                       inputs + product.first_b, &layouts[1], &one, product.c, &layouts[2],
                       product.c, &layouts[2], nullptr, machine::workspaces(), 32 * kMiB,
                       static_cast<cudaStream_t>(product.stream)) == CUBLAS_STATUS_SUCCESS);
}

struct Handles {
  Handles() {
    for (cublasHandle_t& handle : of_threads) cublasCreate(&handle);
    cublasLtCreate(&lt);
    for (machine::Stream& stream : streams) stream = machine::create_stream();
  }

  std::array<cublasHandle_t, kThreads> of_threads{};
  cublasLtHandle_t lt = nullptr;
  std::array<machine::Stream, 4> streams{};
};

// Each call adds to a C of its own, so the program has no race, and every replay shows.
class Program {
 public:
  Program(const Handles& handles, unsigned seed, bool is_alone)
      : handles_(handles), random_(seed), is_alone_(is_alone) {}

  void run() {
    while (products_ < 50 && machine::kResultElements - used_ > std::size_t{12} << 24) {
      step();
      machine::peak_hidden_bytes();
    }
    replay();
    while (!graphs_.empty()) destroy_one();
    machine::wait_for_all();
    machine::leave_all_free();
    CHECK(passed_on_ == (is_alone_ ? products_ : 0));
  }

 private:
  unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }
  machine::Stream any_stream() { return handles_.streams[below(handles_.streams.size())]; }

  void step() {
    const unsigned kind = below(40);
    if (kind < 12) return call(0, draw(any_stream()));
    if (kind < 16) return call_from_threads();
    if (kind < 22) return capture();
    if (kind < 30) return replay();
    if (kind < 33) return destroy_one();
    if (kind < 36) return machine::wait_for(any_stream());
    if (kind < 39) return order_two_streams();
    is_full_ = !is_full_;
    is_full_ ? machine::leave_free((100 + below(200)) * kMiB) : machine::leave_all_free();
  }

  Product draw(machine::Stream stream) {
    const Shape shape = kShapes[below(kShapes.size())];
    const Product product{shape,
                          std::size_t{64} * below(1 << 16),
                          std::size_t{64} * below(1 << 16),
                          results_ + used_,
                          machine::workspaces() + static_cast<std::size_t>(32 + products_++) * kMiB,
                          stream};
    used_ += static_cast<std::size_t>(shape.m) * static_cast<std::size_t>(shape.n);
    return product;
  }

  void call(std::size_t thread, const Product& product) {
    if (product.shape.is_bfloat16) {
      add_with_matmul(handles_.lt, product, is_alone_);
    } else {
      add_with_gemm(handles_.of_threads[thread], product, is_alone_);
    }
    if (std::strcmp(fastgemm_last_kernel(), "cublas") != 0) return;
    ++passed_on_;
    machine::was_passed_on(product.c, product.stream);
  }

  void call_from_threads() {
    std::vector<std::jthread> threads;
    for (std::size_t thread = 0; thread < kThreads; ++thread) {
      const std::array products{draw(any_stream()), draw(any_stream())};
      threads.emplace_back([this, thread, products] {
        for (const Product& product : products) call(thread, product);
      });
    }
  }

  // Some calls in turn, some side by side on the one stream, and one after them all.
  void capture() {
    const machine::Stream stream = any_stream();
    machine::begin_capture(stream);
    for (unsigned calls = below(3); calls > 0; --calls) call(0, draw(stream));
    const machine::Nodes fork = machine::leaves_of(stream);
    machine::Nodes ends;
    for (unsigned branches = 1 + below(3); branches > 0; --branches) {
      machine::set_leaves(stream, fork);
      for (unsigned calls = 1 + below(2); calls > 0; --calls) call(0, draw(stream));
      for (void* const leaf : machine::leaves_of(stream)) ends.push_back(leaf);
    }
    machine::set_leaves(stream, ends);
    if (below(2) == 0) call(0, draw(stream));
    graphs_.push_back(machine::end_capture(stream, below(2) == 0));
  }

  void replay() {
    for (const machine::Graph graph : graphs_) machine::launch(graph, any_stream());
  }

  void destroy_one() {
    if (graphs_.empty()) return;
    const auto graph = graphs_.begin() + below(graphs_.size());
    machine::destroy(*graph);
    graphs_.erase(graph);
  }

  void order_two_streams() {
    const machine::Stream later = any_stream();
    machine::make_follow(later, any_stream());
  }

  const Handles& handles_;
  std::mt19937 random_;
  bool is_alone_;
  float* results_ = machine::cleared_results(is_alone_ ? 0 : 1);
  std::size_t used_ = 0;
  bool is_full_ = false;
  int products_ = 0;
  std::atomic<int> passed_on_ = 0;
  std::vector<machine::Graph> graphs_;
};

TEST_CASE("random programs give the same results alone and under fastgemm") {
  // On a real GPU this also counts our kernels' code, and the graphs themselves.
  constexpr std::size_t kCap = (1024 + 64) * kMiB;
  const Handles handles;
  for (unsigned seed = 1; seed <= 2; ++seed)
    Program(handles, seed, true).run();  // loads cuBLAS's kernels
  machine::start_counting_memory();
  for (unsigned seed = 1; seed <= machine::count_seeds(); ++seed) {
    INFO("seed ", seed);
    for (const bool is_alone : {true, false}) Program(handles, seed, is_alone).run();
    REQUIRE(machine::results_agree());
    REQUIRE(machine::peak_hidden_bytes() <= kCap);
  }
  CHECK(machine::peak_hidden_bytes() > kCap / 2);
  const Stopwatch stopwatch;
  while (machine::hidden_bytes() > 64 * kMiB && stopwatch.seconds() < 1)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  CHECK(machine::hidden_bytes() <= 64 * kMiB);
}

}  // namespace
}  // namespace fastgemm::testing

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  return fastgemm::testing::machine::exists() ? fastgemm::testing::run_tests(argc, argv) : kSkipped;
}
