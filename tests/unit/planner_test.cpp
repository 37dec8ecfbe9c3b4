#include "plan/planner.h"
#include "core/symmetry.h"

#include <doctest/doctest.h>

#include <random>
#include <set>
#include <tuple>

#include "core/error.h"
#include "core/integer.h"
#include "plan/cublas_model.h"
#include "plan/offered_plan.h"
#include "plan/scheme.h"
#include "routines/lowering.h"

namespace fastgemm {
namespace {

// The rates are from NVIDIA's data sheets.
std::vector<GpuProfile> all_gpus() {
  constexpr Rates kGeForce{128, 256, 2, 2, 0};
  return {
      profile_of({"Tesla T4", 75, 40, 64 << 10, 1.59, 320}, {64, 512, 2, 0, 0}),
      profile_of({"NVIDIA A100", 80, 108, 163 << 10, 1.41, 1555}, {64, 1024, 32, 64, 0}),
      profile_of({"NVIDIA GeForce RTX 3090", 86, 82, 99 << 10, 1.70, 936}, kGeForce),
      profile_of({"NVIDIA GeForce RTX 4090", 89, 128, 99 << 10, 2.52, 1008}, kGeForce),
      profile_of({"NVIDIA H100", 90, 132, 227 << 10, 1.98, 3350, true}),
      profile_of({"NVIDIA B200", 100, 148, 227 << 10, 1.96, 8000, true}, {128, 1024, 64, 64, 0}),
      profile_of({"NVIDIA GeForce RTX 5090", 120, 170, 99 << 10, 2.41, 1792}, kGeForce)};
}

GpuProfile gpu(int sm) {
  for (const GpuProfile& each : all_gpus()) {
    if (each.info.sm == sm) return each;
  }
  throw std::logic_error("no such GPU");
}

Problem dense(std::int64_t m, std::int64_t n, std::int64_t k, Element type,
              Math math = Math::fp32) {
  // The planner never follows an address, but one for both A and B makes the product symmetric.
  alignas(256) static std::byte addresses[3][256];
  return {.m = m,
          .n = n,
          .k = k,
          .math = math,
          .a = {.data = addresses[0], .ld = k, .type = type},
          .b = {.data = addresses[1], .ld = k, .type = type},
          .c = {addresses[2], n, 0, type}};
}

std::string chosen(const Problem& problem, const GpuProfile& device,
                   const PlanRequest& request = {}) {
  const std::string name = kernel_name(require_plan(problem, device, request));
  return name.substr(0, name.find('_', name.find('_') + 1));
}

PlanRequest forcing(const char* name) { return {.filter = parse_kernel_filter(name).value()}; }

TEST_CASE("a large product takes the GPU's fastest family") {
  struct Expected {
    int sm;
    const char* f16;
    const char* bf16;
    const char* fp32;
  };
  for (const Expected& row : {Expected{75, "wmma_f16", "simt_bf16", "simt_f32"},
                              {80, "mma_f16", "mma_bf16", "mma_f16x3"},
                              {86, "mma_f16", "mma_bf16", "simt_f32"},
                              {89, "mma_f16", "mma_bf16", "simt_f32"},
                              {90, "wgmma_f16", "wgmma_bf16", "wgmma_f16x3"},
                              {100, "mma_f16", "mma_bf16", "mma_f16x3"},
                              {120, "mma_f16", "mma_bf16", "simt_f32"}}) {
    INFO("sm_", row.sm);
    const GpuProfile device = gpu(row.sm);
    CHECK(chosen(dense(8192, 8192, 8192, Element::f16), device) == row.f16);
    CHECK(chosen(dense(8192, 8192, 8192, Element::bf16), device) == row.bf16);
    CHECK(chosen(dense(8192, 8192, 8192, Element::f32), device) == row.fp32);
    CHECK(chosen(dense(8192, 8192, 8192, Element::f32, Math::strict), device) == "simt_f32");
  }
  CHECK(chosen(dense(8192, 8192, 8192, Element::f32, Math::tf32), gpu(80)) == "mma_tf32");
  CHECK(chosen(dense(8192, 8192, 8192, Element::f32, Math::tf32), gpu(90)) == "wgmma_tf32");
}

TEST_CASE("a large strict product takes the largest SIMT tile, in every layout") {
  for (const int layout : {0, 1, 2, 3}) {
    Problem problem = dense(4096, 4096, 4096, Element::f32, Math::strict);
    problem.a.major = static_cast<Major>(layout % 2);
    problem.b.major = static_cast<Major>(layout / 2);
    CHECK(require_plan(problem, gpu(90), {}).kernel->tile_m == 128);
  }
}

TEST_CASE("a skinny FP32 product spares its large operand the pre-pass") {
  const Plan plan = require_plan(dense(64, 16384, 4096, Element::f32), gpu(90), {});
  CHECK(plan.swapped);
  CHECK(plan.prepass_b == Prepass::none);
  CHECK(require_plan(dense(32, 16384, 4096, Element::f32), gpu(90), {}).prepass_b == Prepass::none);
}

TEST_CASE("a narrow FP32 product takes a kernel that wide data leaves as fast") {
  for (const double gb_per_s : {3350, 4800}) {
    GpuProfile device = gpu(90);
    device.info.memory_gb_per_s = gb_per_s;
    CHECK(chosen(dense(16, 4096, 14336, Element::f32), device) != "wgmma_f16x3");
    CHECK(chosen(dense(8, 512, 500000, Element::f32), device) != "wgmma_f16x3");
  }
  CHECK(chosen(dense(262144, 32, 512, Element::f32), gpu(90)) == "wgmma_bf16x6");
  Problem attention = dense(1024, 64, 1024, Element::f32);
  attention.batch = 96;
  attention.a.batch_stride = std::int64_t{1024} * 1024;
  attention.b = {attention.b.data, 64, std::int64_t{64} * 1024, Major::mn, Element::f32};
  attention.c.batch_stride = attention.b.batch_stride;
  CHECK(chosen(attention, gpu(90)) == "wgmma_bf16x6");
}

TEST_CASE("a skinny product whose lines are not aligned takes a thin kernel, and no pre-pass") {
  for (const Problem& problem :
       {dense(7, 20000, 3001, Element::f32), dense(20000, 13, 3001, Element::f32),
        dense(7, 20000, 3001, Element::f16), dense(20000, 29, 3001, Element::bf16),
        dense(29, 20000, 3001, Element::f32, Math::tf32)}) {
    for (const int sm : {80, 90}) {
      const Plan plan = require_plan(problem, gpu(sm), {});
      INFO("sm_", sm, " ", problem.m, " ", problem.n, " ", name_of(*plan.kernel));
      CHECK(plan.kernel->style == Style::thin);
      CHECK(plan.swapped == (problem.n > problem.m));
      CHECK((plan.prepass_a == Prepass::none && plan.prepass_b == Prepass::none));
    }
  }
}

TEST_CASE("a short product takes a staged kernel, and no pre-pass") {
  for (const Problem& problem :
       {dense(8192, 8192, 64, Element::f32), dense(1700, 2400, 41, Element::f32),
        dense(6848, 256, 54, Element::f16), dense(6848, 256, 54, Element::bf16)}) {
    const Plan plan = require_plan(problem, gpu(90), {});
    INFO(problem.m, " ", problem.n, " ", name_of(*plan.kernel));
    CHECK(plan.kernel->style == Style::staged);
    CHECK(plan.workspace_bytes == 0);
  }
}

TEST_CASE("a staged kernel has room to count past the end of the longest k") {
  PlanRequest request = forcing("mma_f16_64x64x64_staged");
  request.slices = 1;
  const Plan plan = require_plan(dense(1, 1, INT32_MAX, Element::f16), gpu(90), request);
  CHECK(plan.kernel->style == Style::staged);
  CHECK(plan.slices.k_each + plan.kernel->tile_k < INT32_MAX);
}

TEST_CASE("a few very long dot products take a deep kernel, and a wide MN-major operand does not") {
  for (const Element type : {Element::f32, Element::f16}) {
    CHECK(require_plan(dense(2, 1, 8000000, type), gpu(90), {}).kernel->style == Style::deep);
    Problem wide = dense(1, 4096, 4096, type);
    wide.b.major = Major::mn;
    CHECK(require_plan(wide, gpu(90), {}).kernel->style != Style::deep);
  }
}

TEST_CASE("the large SIMT tile pays for short sums when k is sliced") {
  const auto time_of = [](Math math, std::int64_t slices) {
    PlanRequest request = forcing("simt_f32_128x128x8");
    request.slices = slices;
    GpuProfile device = gpu(90);
    device.costs.shared.short_sums_factor = 1.5;  // whatever the fit has found
    return require_plan(dense(1024, 1024, 65536, Element::f32, math), device, request).microseconds;
  };
  CHECK(time_of(Math::fp32, 8) > 1.2 * time_of(Math::strict, 8));
  CHECK(time_of(Math::fp32, 1) == time_of(Math::strict, 1));
  CHECK(chosen(dense(128, 128, 65536, Element::f32), gpu(90)).starts_with("wgmma"));
}

TEST_CASE("attention heads take tensor cores, and a k too short for their bounds does not") {
  CHECK(chosen(dense(8192, 8192, 64, Element::f32), gpu(90)) == "wgmma_bf16x6");
  for (const int sm : {80, 90}) {
    INFO("sm_", sm);
    CHECK(chosen(dense(512, 512, kLeastF16x3K - 1, Element::f32), gpu(sm), forcing("mma")) ==
          "mma_bf16x6");
    CHECK(chosen(dense(512, 512, kLeastBf16x6K - 1, Element::f32), gpu(sm), forcing("mma")) ==
          "simt_f32");
  }
}

TEST_CASE("Hopper without its own machine code keeps to the portable families") {
  GpuProfile device = gpu(90);
  device.info.sm90_features = false;
  CHECK(chosen(dense(4096, 4096, 4096, Element::f16), device) == "mma_f16");
}

TEST_CASE("a GPU with mma.sync takes WMMA only when asked to") {
  for (const std::int64_t size : {8, 48, 264, 1000, 4096}) {
    for (const int sm : {80, 86, 90}) {
      CHECK(chosen(dense(size, 64, 4000, Element::f16), gpu(sm)) != "wmma_f16");
      CHECK(chosen(dense(size, 64, 4000, Element::f16), gpu(sm), forcing("wmma")) == "wmma_f16");
    }
  }
}

TEST_CASE("the planner declines a GPU before sm_75") {
  const Problem problem = dense(8, 8, 8, Element::f32);
  const GpuProfile volta = profile_of({"Tesla V100", 70, 80, 96 << 10, 1.5, 900});
  CHECK(make_plan(problem, gpu(90), {}));
  CHECK_FALSE(make_plan(problem, volta, {}));
  CHECK_THROWS_WITH_AS(require_plan(problem, volta, {}), doctest::Contains("V100"), Error);
}

TEST_CASE("a GPU's rates decide, whatever its name") {
  const Problem large = dense(8192, 8192, 8192, Element::f16);
  const DeviceInfo turing = gpu(75).info;
  CHECK(chosen(large, profile_of(turing, {64, 32, 2, 0, 0})) == "simt_f16");  // a GTX 1660
  CHECK(chosen(dense(8192, 8192, 8192, Element::f64), gpu(75)) == "simt_f64");
  CHECK(chosen(dense(8192, 8192, 8192, Element::f64, Math::strict), gpu(80)) == "mma_f64");
}

TEST_CASE("measured rates are rounded so that plans repeat") {
  const DeviceInfo hopper = gpu(90).info;
  const Rates rates = rounded_rates({121, 1190, 61, 125, 0}, hopper);
  CHECK(rates == rounded_rates({129, 1320, 65, 110, 0}, hopper));
  CHECK(rates == Rates{128, 1024, 64, 128, 2048});
  CHECK(rounded_rates({121, 250, 1.9, 0, 0}, gpu(86).info) == Rates{128, 256, 2, 0, 0});
}

TEST_CASE("a complex product runs on the real tensor-core kernels") {
  CHECK(chosen(dense(4096, 4096, 4096, Element::c32), gpu(90)) == "wgmma_f16x3");
  CHECK(chosen(dense(4096, 4096, 4096, Element::c64, Math::strict), gpu(90)) == "mma_f64");
  CHECK(chosen(dense(4096, 4096, 4096, Element::c32), gpu(90),
               {.filter = {}, .workspace_limit = 0}) == "simt_c32");
}

TEST_CASE("a cuBLAS call is served only for a clear gain, and a wide one on an unmeasured GPU") {
  const auto is_served = [](const Problem& problem, const GpuProfile& device) {
    return !plainly_suits_cublas(problem) &&
           make_plan(problem, device, {.filter = {}, .must_beat_cublas = true}).has_value();
  };
  CHECK(is_served(dense(4096, 4096, 4096, Element::f32), gpu(90)));
  CHECK(is_served(dense(4096, 4096, 4097, Element::f16), gpu(90)));
  CHECK(is_served(dense(2048, 2048, 512, Element::f32), gpu(90)));
  CHECK_FALSE(is_served(dense(4096, 4096, 4096, Element::f16), gpu(90)));
  CHECK_FALSE(is_served(dense(512, 512, 512, Element::f32), gpu(90)));
  CHECK_FALSE(is_served(dense(4096, 4096, 4096, Element::f32), gpu(89)));
  GpuProfile unmeasured = gpu(90);
  unmeasured.is_fitted = false;
  CHECK_FALSE(is_served(dense(2048, 2048, 512, Element::f32), unmeasured));
}

TEST_CASE("cuBLAS is not taken for slower than its users find it on a GeForce") {
  // They report 107 to 116 TFLOP/s on an RTX 4090, with odd leading dimensions.
  for (const std::int64_t size : {4095, 4097, 4098, 8191}) {
    const Problem problem = dense(size, size, size, Element::f16);
    const auto operations = static_cast<double>(2 * size * size * size);
    CHECK(operations / cublas_microseconds(problem, gpu(89)) / 1e6 >= 107);
    CHECK_FALSE(make_plan(problem, gpu(89), {.must_beat_cublas = true}));
  }
}

TEST_CASE("cutting a plan to fit changes only its parts, and needs little in the end") {
  std::mt19937_64 random(5);  // NOLINT(cert-msc51-cpp)
  const auto size = [&] { return static_cast<std::int64_t>(129 + random() % 16000); };
  const GpuProfile device = gpu(90);
  int cuts = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Element type = std::array{Element::f32, Element::bf16, Element::c32}[random() % 3];
    const Problem problem = dense(size(), size(), size(), type);
    const Plan plan = require_plan(problem, device, {});
    const std::size_t reserve =
        (std::size_t{4} << 10) * static_cast<std::size_t>(problem.k) + (std::size_t{8} << 20);
    const std::size_t bytes = reserve + random() % (plan.workspace_bytes + 1) / 2;
    const Plan cut = cut_to_fit(plan, problem, device, bytes);
    INFO(problem.m, " ", problem.n, " ", problem.k, " ", kernel_name(plan));
    const auto bits_of = [](const Plan& each) {
      return std::tuple(each.kernel, &each.scheme(), each.variant(), each.swapped, each.prepass_a,
                        each.prepass_b, each.slices, each.tuning.sum_length, each.microseconds);
    };
    REQUIRE(bits_of(cut) == bits_of(plan));
    REQUIRE(cut.workspace_bytes <= bytes);
    cuts += cut.workspace_bytes < plan.workspace_bytes ? 1 : 0;
  }
  CHECK(cuts > 100);
}

TEST_CASE("a cuBLAS call does not take a plan that would lose on the slowest data") {
  // Three are narrow. In the last, the repair's passes over C take longer than the product.
  for (const Problem& problem :
       {dense(128, 8192, 8192, Element::f32), dense(80, 262144, 1080, Element::f32),
        dense(320, 10056, 3360, Element::f32), dense(10808, 8392, 248, Element::f32)}) {
    const Plan fastest = require_plan(problem, gpu(90), {});
    const Plan safe = require_plan(problem, gpu(90), {.must_beat_cublas = true});
    CHECK(fastest.scheme().worst_microseconds(problem, fastest, gpu(90)) >
          longest_on_hard_data(problem, gpu(90)));
    CHECK(safe.microseconds > fastest.microseconds);
  }
}

TEST_CASE("a matrix times its own transpose is weighed against cuBLAS's whole product") {
  Problem problem = dense(512, 512, 4096, Element::f32);
  problem.b = problem.a;
  REQUIRE(symmetry_of(problem) != Symmetry::none);
  CHECK(make_plan(problem, gpu(90), {.must_beat_cublas = true}).has_value());
}

TEST_CASE("a forced family is used only where it keeps the mode's promise") {
  const GpuProfile device = gpu(90);
  CHECK(chosen(dense(1, 1, 1, Element::f16), device, forcing(" WMMA ")) == "wmma_f16");
  CHECK(chosen(dense(1, 1, 1, Element::f32, Math::tf32), device, forcing("wgmma")) == "wgmma_tf32");
  CHECK(chosen(dense(9, 9, 500, Element::f32), device, forcing("mma")) == "mma_bf16x6");
  CHECK(chosen(dense(4096, 4096, 500, Element::f32), device, forcing("mma")) == "mma_f16x3");
  CHECK(chosen(dense(9, 9, 20, Element::f32), device, forcing("mma")).starts_with("simt"));
  CHECK(chosen(dense(4096, 4096, 4096, Element::f32, Math::strict), device, forcing("wgmma")) ==
        "simt_f32");
  CHECK(chosen(dense(4096, 4096, 4096, Element::f16), gpu(80), forcing("wgmma")) == "mma_f16");
  Problem gram = dense(128, 128, 128, Element::f32);
  gram.b = gram.a;
  CHECK(chosen(gram, device, forcing("mma")) == "mma_bf16x6");
  gram.beta = 3;
  CHECK(chosen(gram, device, forcing("mma")) == "mma_bf16x6");
}

TEST_CASE("only operands that TMA cannot address are repacked") {
  Problem problem = dense(4096, 4096, 4096, Element::f16);
  CHECK(require_plan(problem, gpu(90), {}).workspace_bytes == 0);
  problem.b.ld = 4097;
  const Plan plan = require_plan(problem, gpu(90), {});
  CHECK(plan.prepass_a == Prepass::none);
  CHECK(plan.prepass_b == Prepass::align);
}

TEST_CASE("a large product with a short k does not store its result transposed") {
  Problem problem = dense(8192, 8192, 64, Element::f32, Math::tf32);
  problem.b = {problem.b.data, problem.n, 0, Major::mn};
  CHECK_FALSE(require_plan(problem, gpu(90), {}).swapped);
}

TEST_CASE("a solve of a few thousand is taken from cuBLAS, on either side and in either layout") {
  for (const auto& [type, size] :
       {std::pair{Element::f32, 4096}, {Element::c32, 3000}, {Element::f64, 8192}}) {
    for (const int variant : {0, 1, 2, 3}) {
      Problem problem = dense(size, size, size, type);
      problem.structure = {Operation::solve, false, variant % 2 == 0, Triangle::lower};
      problem.square().major = static_cast<Major>(variant / 2);
      problem.dense() = right_sides_in_c(problem);
      for (const double gb_per_s : {3350, 4800}) {
        GpuProfile device = gpu(90);
        device.info.memory_gb_per_s = gb_per_s;
        CHECK(plan_for_offer(problem, device, {.must_beat_cublas = true}));
      }
    }
  }
}

TEST_CASE("a large symm is taken from cuBLAS") {
  for (const std::int64_t size : {2048, 3072, 4096}) {
    Problem problem = dense(size, size, size, Element::f32);
    problem.structure = {Operation::symmetric, false, true, Triangle::lower};
    CHECK(plan_for_offer(problem, gpu(90), {.must_beat_cublas = true}));
  }
}

TEST_CASE("a small complex solve with few right-hand sides stays with cuBLAS") {
  for (const std::int64_t size : {512, 1024}) {
    for (const std::int64_t sides : {256, 512}) {
      Problem problem = dense(size, sides, size, Element::c32);
      problem.structure = {Operation::solve, false, false, Triangle::lower};
      problem.dense() = right_sides_in_c(problem);
      CHECK_FALSE(plan_for_offer(problem, gpu(90), {.must_beat_cublas = true}));
    }
  }
}

TEST_CASE("XLA's workspace costs a large product little") {
  const PlanRequest request{.workspace_limit = std::size_t{32} << 20, .must_beat_cublas = true};
  for (Problem problem :
       {dense(4096, 4096, 4096, Element::f32), dense(8192, 4096, 4096, Element::f32),
        dense(4096, 4096, 8192, Element::f32)}) {
    for (const Major major : {Major::k, Major::mn}) {
      problem.b.major = major;
      problem.b.ld = major == Major::k ? problem.k : problem.n;
      CHECK(require_plan(problem, gpu(90), request).microseconds <
            1.4 * require_plan(problem, gpu(90), {}).microseconds);
    }
  }
}

TEST_CASE("a deep product is sliced") {
  CHECK(require_plan(dense(128, 128, 65536, Element::f16), gpu(90), {}).slices.count >= 16);
}

TEST_CASE("every plan is legal, and keeps to its workspace limit") {
  std::mt19937_64 random(3);  // NOLINT(cert-msc51-cpp)
  const auto size = [&] {
    return static_cast<std::int64_t>(1 + random() % (std::uint64_t{2} << random() % 30));
  };
  for (const GpuProfile& device : all_gpus()) {
    for (int trial = 0; trial < 1000; ++trial) {
      Problem problem = dense(size(), size(), size(), static_cast<Element>(random() % 4),
                              static_cast<Math>(random() % 3));
      if (random() % 2 == 0) problem.b = {problem.b.data, problem.n, 0, Major::mn, problem.b.type};
      const std::size_t limit = random() % 4 == 0 ? 0 : std::size_t{1} << random() % 32;
      const Plan plan = require_plan(problem, device, {.filter = {}, .workspace_limit = limit});
      INFO(device.info.name, " ", problem.m, " ", problem.n, " ", problem.k, " ",
           kernel_name(plan));
      REQUIRE(plan.workspace_bytes <= limit);
      if (plan.kernel == nullptr) continue;  // residues, whose plans have tests of their own
      REQUIRE((runs_on(*plan.kernel, device.info) && serves(*plan.kernel, problem)));
      REQUIRE(plan.slices.count == ceil_div(problem.k, plan.slices.k_each));
      REQUIRE(plan.slices.k_in_memory() % plan.kernel->tile_k == 0);
      REQUIRE(ceil_div(plan.part_size.m, plan.kernel->tile_m) *
                  ceil_div(plan.part_size.n, plan.kernel->tile_n) * plan.slices.in_memory() <=
              INT32_MAX);
    }
  }
}

TEST_CASE("kernels have distinct names that start with their family") {
  std::set<std::string> names;
  for (const KernelSpec& spec : kCatalog) {
    CHECK(name_of(spec).starts_with(kFamilyNames[static_cast<std::size_t>(spec.family)]));
    CHECK(parse_kernel_filter(name_of(spec)).value().name == name_of(spec));
    names.insert(name_of(spec));
  }
  CHECK(names.size() == kCatalog.size());
}

TEST_CASE("a name that is not listed selects its longest listed prefix") {
  const auto selected = [](const char* name) {
    return std::string(parse_kernel_filter(name).value_or(KernelFilter{"refused"}).name);
  };
  CHECK(selected("wgmma_f16_128x160x64_swapped") == "wgmma_f16");
  CHECK(selected(" WGMMA_f16x3_128x224x64") == "wgmma_f16x3");
  CHECK(selected("mma_split_128x128x32") == "mma");
  CHECK(selected("residues_wmma") == "residues");
  for (const char* name : {"", "_", "wgm", "wgmmas_f16", "f16_128x256x64"})
    CHECK(selected(name) == "refused");

  CHECK(!KernelFilter{"wgmma_f16"}.matches("wgmma_f16x3_128x128x64"));
  CHECK(!KernelFilter{"wgmma_f16x3_128x128x64"}.matches("wgmma_f16x3_128x128x64_direct"));
}

}  // namespace
}  // namespace fastgemm
