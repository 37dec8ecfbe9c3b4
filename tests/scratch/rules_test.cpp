// Each rule of scratch memory, over the simulated GPU.
#include <doctest/doctest.h>

#include <future>
#include <random>

#include "scratch/scratch.h"
#include "scratch/simulated_gpu.h"

namespace fastgemm::testing {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kCap = kDefaultWorkspaceLimit;

Problem dense(std::int64_t m, std::int64_t n, std::int64_t k, Element type = Element::f32) {
  alignas(256) static std::byte address[3][256];  // nothing follows them
  return {.m = m,
          .n = n,
          .k = k,
          .a = {address[0], k, 0, Major::k, type},
          .b = {address[1], n, 0, Major::mn, type},
          .c = {address[2], n, 0, type}};
}

Problem cubed(std::int64_t side) { return dense(side, side, side); }

struct Rig {
  ~Rig() {
    const SimulatedGpu::Report report = gpu.report();
    CHECK_MESSAGE(report.faults.empty(), report.faults.front());
  }

  Plan planned(const Problem& problem) const {
    return require_plan(problem, gpu.profile(),
                        {.filter = *parse_kernel_filter(kernel), .workspace_limit = cap});
  }
  Scratch::Result run(const Problem& problem, Stream stream) {
    return scratch.run(problem, planned(problem), stream, cap);
  }
  bool runs_whole(const Problem& problem, Stream stream) {
    const std::optional<Plan> plan = run(problem, stream).plan;
    return plan && plan->workspace_bytes == planned(problem).workspace_bytes;
  }
  // Within the second that the docs promise.
  bool comes_down_to(std::size_t bytes) {
    const Stopwatch stopwatch;
    while (gpu.report().held_bytes > bytes && stopwatch.seconds() < 1)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return gpu.report().held_bytes <= bytes;
  }
  std::size_t peak() { return gpu.report().peak_bytes; }

  SimulatedGpu gpu;
  Scratch scratch{gpu, gpu};
  Stream first = gpu.create_stream();
  Stream second = gpu.create_stream();
  std::optional<std::size_t> cap;
  const char* kernel = "wgmma_f16x3_128x128x64";
};

TEST_CASE("the simulated GPU sees shared scratch memory") {
  SimulatedGpu gpu;
  const Plan plan = require_plan(cubed(4096), gpu.profile(), {});
  void* const memory = gpu.allocate_now(gpu.create_pool(), plan.workspace_bytes);
  gpu.run(cubed(4096), plan, memory, nullptr);
  gpu.run(cubed(4096), plan, memory, nullptr);
  CHECK(gpu.report().faults.empty());
  gpu.run(cubed(4096), plan, memory, gpu.create_stream());
  CHECK(gpu.report().faults.size() == 1);
}

TEST_CASE_FIXTURE(Rig, "a stream's calls share one block, which goes back after a rest") {
  for (int repeat = 0; repeat < 5; ++repeat) CHECK(runs_whole(cubed(12288), first));
  CHECK(peak() < 900 * kMiB);
  CHECK_FALSE(comes_down_to(0));  // its kernels have not finished
  gpu.finish_all();
  CHECK(comes_down_to(0));
}

TEST_CASE_FIXTURE(Rig, "small calls do not keep a large block from going back") {
  run(cubed(8192), first);
  gpu.finish_all();
  const Stopwatch stopwatch;
  while (gpu.report().held_bytes > 32 * kMiB && stopwatch.seconds() < 1) {
    CHECK(runs_whole(cubed(1024), first));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  CHECK(gpu.report().held_bytes <= 32 * kMiB);
}

TEST_CASE_FIXTURE(Rig, "growing calls keep to the cap, and get all that they want after a wait") {
  const auto step = [&] {
    bool is_whole = true;
    for (const int side : {3072, 4096, 6144, 8192, 10240})
      is_whole = runs_whole(cubed(side), first);
    gpu.finish_all();
    return is_whole;
  };
  CHECK_FALSE(step());
  CHECK(step());
  CHECK(peak() <= kCap);
}

TEST_CASE_FIXTURE(Rig, "a stream that is alone gets all that any plan wants") {
  for (std::int64_t k = 48'000; k < 57'000; k += 500) {
    CHECK(runs_whole(dense(4096, 768, k), first));
    gpu.synchronize(first);
  }
  CHECK(peak() <= kCap);
}

TEST_CASE_FIXTURE(Rig, "streams wait for each other only when the cap is used up") {
  CHECK(runs_whole(cubed(12288), first));
  CHECK(run(cubed(12288), second).plan);
  CHECK(runs_whole(cubed(1024), gpu.create_stream()));
  CHECK(gpu.report().waits == 0);
  for (int stream = 0; stream < 40; ++stream) CHECK(runs_whole(cubed(12288), gpu.create_stream()));
  CHECK(gpu.report().waits == 40);
  CHECK(peak() <= kCap);
}

TEST_CASE_FIXTURE(Rig, "short-lived streams leave nothing behind") {
  for (int stream = 0; stream < 100; ++stream) {
    CHECK(runs_whole(cubed(1024), gpu.create_stream()));
    gpu.finish_all();
  }
  CHECK(peak() <= 16 * kMiB);
}

TEST_CASE_FIXTURE(Rig, "a nearly full GPU changes a plan's parts, and a full one refuses it") {
  CHECK(runs_whole(cubed(4096), first));
  for (const std::size_t free : {100 * kMiB, 64 * kMiB}) {
    gpu.finish_all();
    gpu.leave_free(free);
    const std::optional<Plan> plan = run(cubed(4096), first).plan;
    REQUIRE(plan);
    CHECK(plan->kernel == planned(cubed(4096)).kernel);
    CHECK(gpu.free_bytes() >= kLeftToProgram);
  }
  gpu.finish_all();
  gpu.leave_free(kMiB);
  CHECK_FALSE(run(cubed(4096), first).plan);
  gpu.leave_free(8 * kCap);
  CHECK(runs_whole(cubed(4096), first));  // at once, not after a hundred calls
}

TEST_CASE_FIXTURE(Rig, "the user's cap counts, however small") {
  for (const std::size_t bytes : {6 * kMiB, 100 * kMiB}) {
    cap = bytes;
    for (const Stream stream : {first, second, first}) CHECK(run(cubed(4096), stream).plan);
    CHECK(peak() <= bytes);
  }
}

TEST_CASE_FIXTURE(Rig, "doubles pass the default cap only while four times as much is free") {
  kernel = "mma_f64_64x64x32";
  const Problem large = dense(8192, 8192, 8192, Element::c64);
  REQUIRE(planned(large).workspace_bytes > kCap);
  gpu.leave_free(4 * kCap);
  CHECK(run(large, first).plan);
  CHECK(peak() <= kCap);
  gpu.finish_all();
  gpu.leave_free(16 * kCap);
  CHECK(runs_whole(large, first));
  CHECK(peak() <= 4 * kCap);
}

TEST_CASE_FIXTURE(Rig, "a graph's calls share a block only where one follows the other") {
  gpu.begin_capture(first);
  for (int call = 0; call < 3; ++call) {
    CHECK(runs_whole(cubed(4096), first));
    gpu.run_other_kernel(nullptr, first);
  }
  const std::size_t one_block = peak();
  CHECK(one_block == planned(cubed(4096)).workspace_bytes);
  const std::vector<GraphNode> fork = gpu.capture_of(first).leaves;
  for (int branch = 0; branch < 2; ++branch) {
    gpu.set_leaves(first, fork);
    CHECK(run(cubed(4096), first).plan);
  }
  CHECK(peak() > one_block);
  SimulatedGpu::Graph* const graph = gpu.end_capture(first);
  gpu.launch(graph, first);
  gpu.destroy(graph);
  CHECK_FALSE(comes_down_to(0));  // it is still running
  gpu.finish_all();
  CHECK(comes_down_to(0));
}

TEST_CASE_FIXTURE(Rig, "graphs and streams keep to one cap, and streams keep room") {
  run(cubed(12288), second);
  int served = 0;
  for (int graph = 1; graph <= 32; ++graph) {
    gpu.begin_capture(first);
    served += run(dense(std::int64_t{32} * graph, 8192, 8192), first).plan ? 1 : 0;
    gpu.launch(gpu.end_capture(first), gpu.create_stream());
  }
  CHECK(served >= 3);
  CHECK(runs_whole(cubed(4096), second));
  CHECK(peak() <= kCap);
}

TEST_CASE_FIXTURE(Rig, "graphs and streams together leave the program some of a nearly full GPU") {
  gpu.leave_free(100 * kMiB);
  for (int graph = 0; graph < 20; ++graph) {
    gpu.begin_capture(first);
    const bool is_served = run(cubed(4096), first).plan && run(cubed(4096), first).plan;
    CHECK((is_served || graph > 0));
    gpu.end_capture(first);
  }
  for (int stream = 0; stream < 20; ++stream)
    CHECK(run(cubed(512 << stream % 4), gpu.create_stream()).plan);
  CHECK(gpu.free_bytes() >= kLeftToProgram);
}

TEST_CASE_FIXTURE(Rig, "blocks serve again after a reset") {
  for (int round = 0; round < 2; ++round) {
    for (const int side : {1024, 4096}) CHECK(runs_whole(cubed(side), first));
    gpu.reset();
  }
  CHECK(peak() < 200 * kMiB);
}

TEST_CASE_FIXTURE(Rig, "threads on shared and separate streams are all served within the cap") {
  const auto work = [&](unsigned seed) {
    std::minstd_rand random(seed);
    const std::array streams{first, second, gpu.create_stream()};
    int served = 0;
    for (int call = 0; call < 100; ++call) {
      const Stream stream = streams[random() % 3];
      served += run(cubed(512 << random() % 6), stream).plan ? 1 : 0;
      if (random() % 8 == 0) gpu.synchronize(stream);
    }
    return served;
  };
  std::vector<std::future<int>> threads;
  for (unsigned seed = 1; seed <= 6; ++seed)
    threads.push_back(std::async(std::launch::async, work, seed));
  for (std::future<int>& thread : threads) CHECK(thread.get() == 100);
  CHECK(peak() <= kCap);
}

}  // namespace
}  // namespace fastgemm::testing
