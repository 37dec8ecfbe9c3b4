// How the benchmark judges a result, a time, and the memory that is free.
#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tools/bench/free_memory.h"
#include "tools/bench/host_workload.h"
#include "tools/bench/timing.h"

namespace fastgemm::bench {
namespace {

TEST_CASE("the check sees one wrong or missing element, with or without a BLAS behind it") {
  const std::optional<BlasPeer> blas = BlasPeer::load("");
  REQUIRE(blas.has_value());
  const Tolerance tolerance(kModes[0], 7);
  for (const BlasPeer* reference : {&*blas, static_cast<const BlasPeer*>(nullptr)}) {
    for (int op = 0; op < 4; ++op) {
      const Shape shape{"", op % 2 == 1, op / 2 == 1, 5, 3, 7, 2, {Data::positive}};
      const auto workload = host_workload(shape, Element::f32, reference);
      const auto with_last_times = [&](float factor) {
        return workload->check(
            [&](const void* a, const void* b, void* c) {
              blas->multiply(shape, Element::f32, static_cast<const float*>(a),
                             static_cast<const float*>(b), static_cast<float*>(c));
              static_cast<float*>(c)[shape.c_count() - 1] *= factor;
            },
            tolerance);
      };
      CHECK_FALSE(with_last_times(1 + 0x1p-18F).is_right());
      CHECK_FALSE(with_last_times(INFINITY).is_right());
      CHECK(with_last_times(1).is_right());
      CHECK_FALSE(workload->check([](const void*, const void*, void*) {}, tolerance).is_right());
    }
  }
}

TEST_CASE("a half result may overflow only where the exact one is beyond its range") {
  const auto is_right = [](double value, double exact) {
    ErrorSums sums;
    sums.add(value, exact, std::abs(exact), Tolerance({"f16", Element::f16, Math::fp32}, 10));
    return sums.deviation().is_right();
  };
  CHECK(is_right(INFINITY, 70000));
  CHECK(is_right(-INFINITY, -70000));
  CHECK_FALSE(is_right(-INFINITY, 70000));
  CHECK_FALSE(is_right(INFINITY, 60000));
}

// A call takes as many microseconds as it writes to C.
struct ScriptedWorkload : Workload {
  Deviation check(const Multiply& /*multiply*/, const Tolerance& /*tolerance*/) override {
    return {};
  }
  double time(const Multiply& multiply, int /*calls*/) override {
    double microseconds = 0;
    multiply(nullptr, nullptr, &microseconds);
    order.push_back(microseconds);
    return microseconds;
  }
  std::vector<double> order;
};

Contender taking(double microseconds, bool is_forced = false) {
  return {[=](const void*, const void*, void* c) { *static_cast<double*>(c) = microseconds; },
          is_forced};
}

TEST_CASE("batches take turns, and last about as long as asked") {
  Options options;
  options.rounds = 2;
  ScriptedWorkload workload;
  std::vector<Contender> contenders{taking(1), taking(100), taking(5000)};
  time_interleaved(contenders, workload, options);
  CHECK((workload.order == std::vector<double>{1, 100, 5000, 1, 100, 5000, 1, 100, 5000}));
  CHECK(contenders[0].calls == 100);
  CHECK(contenders[1].calls == 30);
  CHECK(contenders[2].calls == 1);
}

TEST_CASE("a sweep spares hopeless kernels, and very long calls get fewer rounds") {
  ScriptedWorkload workload;
  std::vector<Contender> contenders(9, taking(10, true));
  contenders[0] = taking(1e6);
  contenders[1] = taking(100, true);
  time_interleaved(contenders, workload, Options());
  CHECK(contenders[0].times.size() == 3);
  CHECK(contenders[1].times.size() == 1);
  CHECK(contenders[2].times.size() == 7);
}

TEST_CASE("free memory heeds the limit of any control group above the process") {
  std::string root = std::filesystem::temp_directory_path() / "fastgemm-test-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  const auto write = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text;
  };
  write("/proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 500 kB\n");
  write("/proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  write("/sys/fs/cgroup/job/step/memory.max", "max\n");
  CHECK(free_host_bytes(root) == 500 << 10);
  write("/sys/fs/cgroup/job/memory.max", "4096\n");
  CHECK(free_host_bytes(root) == 4096);
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "2048\n");
  CHECK(free_host_bytes(root) == 2048);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace fastgemm::bench
