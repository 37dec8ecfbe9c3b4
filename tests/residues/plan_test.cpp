// When the planner takes residues, and how it fits them into a workspace.
#include <doctest/doctest.h>

#include <numeric>
#include <random>

#include "kernels/residues/moduli.h"
#include "plan/scheme.h"
#include "schemes/residues/choice.h"

namespace fastgemm {
namespace {

const GpuProfile kHopper = profile_of({"NVIDIA H100", 90, 132, 227 << 10, 1.98, 3352, true});
const GpuProfile kGeForce =
    profile_of({"NVIDIA GeForce RTX 4090", 89, 128, 99 << 10, 2.52, 1008}, {128, 256, 2, 2, 0});
const GpuProfile kTuring =
    profile_of({"Tesla T4", 75, 40, 64 << 10, 1.59, 320}, {64, 512, 2, 0, 0});

Problem product(Element type, std::int64_t m, std::int64_t n, std::int64_t k,
                std::int64_t batch = 1) {
  return {.m = m,
          .n = n,
          .k = k,
          .batch = batch,
          .a = {nullptr, k, batch > 1 ? m * k : 0, Major::k, type},
          .b = {nullptr, n, batch > 1 ? n * k : 0, Major::mn, type},
          .c = {nullptr, n, m * n, type}};
}

Problem cube(Element type, std::int64_t side) { return product(type, side, side, side); }

std::string kernel_for(const Problem& problem, const GpuProfile& gpu,
                       const PlanRequest& request = {}) {
  const std::optional<Plan> plan = make_plan(problem, gpu, request);
  return plan ? kernel_name(*plan) : "none";
}

bool takes_residues(const Problem& problem, const GpuProfile& gpu,
                    const PlanRequest& request = {}) {
  return kernel_for(problem, gpu, request).starts_with("residues");
}

TEST_CASE("large doubles take residues, and sooner where FP64 is slow") {
  CHECK(kernel_for(cube(Element::f64, 4096), kHopper) == "residues_wgmma");
  CHECK(kernel_for(cube(Element::c64, 2048), kHopper) == "residues_wgmma");
  CHECK(kernel_for(cube(Element::f64, 1024), kGeForce) == "residues_mma");
  CHECK(!takes_residues(cube(Element::f64, 1024), kHopper));
  CHECK(!takes_residues(product(Element::f64, 16384, 16384, 256), kHopper));
  CHECK(!takes_residues(cube(Element::f64, 4096), kTuring));
  // As a real product it has enough terms, but the parts of that would change its bits.
  CHECK(!takes_residues(product(Element::c64, 4096, 4096, 100), kGeForce));
  // Its fallback would leave nearly all of the GPU idle.
  CHECK(!takes_residues(product(Element::f64, 256, 256, 1 << 20), kGeForce));
}

TEST_CASE("strict math, another kernel's name and no workspace each turn residues off") {
  for (const Element type : {Element::f64, Element::c64}) {
    Problem problem = cube(type, 8192);
    CHECK(!takes_residues(problem, kHopper, {.filter = parse_kernel_filter("mma").value()}));
    CHECK(!takes_residues(problem, kHopper, {.workspace_limit = 0}));
    problem.math = Math::strict;
    CHECK(!takes_residues(problem, kHopper));
    CHECK(!takes_residues(problem, kHopper, {.filter = parse_kernel_filter("residues").value()}));
    CHECK(kernel_for(problem, kHopper, {.must_beat_cublas = true}) == "none");
  }
}

TEST_CASE("residues can be asked for by name") {
  const auto named = [](const char* name, Element type) {
    return kernel_for(cube(type, 8), kHopper, {.filter = parse_kernel_filter(name).value()});
  };
  CHECK(named("residues", Element::f64) == "residues_wgmma");
  CHECK(named("residues_mma", Element::c64) == "residues_mma");
  CHECK(named("residues", Element::f32).starts_with("simt"));
}

TEST_CASE("cuBLAS keeps all doubles but those that residues clearly speed up") {
  const PlanRequest offered{.must_beat_cublas = true};
  CHECK(takes_residues(cube(Element::f64, 7000), kHopper, offered));
  CHECK(takes_residues(cube(Element::c64, 2048), kHopper, offered));
  CHECK(takes_residues(cube(Element::f64, 2048), kGeForce, offered));
  for (const Problem& problem :
       {cube(Element::f64, 2048), cube(Element::c64, 512), product(Element::f64, 8, 8192, 1 << 20)})
    CHECK(kernel_for(problem, kHopper, offered) == "none");
}

TEST_CASE("any product fits a small workspace, with the same choices for its bits") {
  constexpr std::size_t kSmall = 48 << 20;
  std::mt19937_64 random(1);
  const auto size = [&](int bits) {
    return static_cast<std::int64_t>(1 + random() % (1ULL << (1 + random() % bits)));
  };
  for (int trial = 0; trial < 100; ++trial) {
    const std::int64_t m = size(27);
    const std::int64_t n = size(20);
    const std::int64_t k = size(trial % 2 == 0 ? 16 : 24);
    const Problem problem = product(trial % 3 == 0 ? Element::c64 : Element::f64, m, n, k,
                                    trial % 5 == 0 ? size(4) : 1);
    const Plan roomy =
        require_plan(problem, kHopper, {.filter = parse_kernel_filter("residues_wgmma").value()});
    const Plan tight = cut_to_fit(roomy, problem, kHopper, kSmall);
    CAPTURE(trial);
    CHECK(roomy.workspace_bytes <= kDefaultWorkspaceLimitOfDoubles);
    CHECK(tight.workspace_bytes <= kSmall);
    CHECK(schemes::residues::variant_of(tight).most_marked_percent ==
          schemes::residues::variant_of(roomy).most_marked_percent);
  }
}

TEST_CASE("a triangle that does not fit is cut into squares") {
  for (const std::int64_t side : {8192, 11000, 16384}) {
    Problem problem = cube(Element::c64, side);
    problem.triangle = Triangle::lower;
    const Extent part = require_plan(problem, kHopper, {}).part_size;
    CHECK(part.m == part.n);
    CHECK(part.m < side);
  }
}

TEST_CASE("the moduli are coprime, and their reciprocals give exact quotients") {
  for (const int parts : {1, 2}) {
    const residues::Moduli& moduli = residues::moduli_for(parts);
    CHECK(moduli.product > 0x1p117);
    for (int i = 0; i < residues::count_moduli(parts); ++i) {
      const auto p = static_cast<int>(moduli.each[i].value);
      for (int j = 0; j < i; ++j) CHECK(std::gcd(p, static_cast<int>(moduli.each[j].value)) == 1);
      // Rounded up, it is never too small. The greatest numbers show whether it is too large.
      const double reciprocal = moduli.each[i].reciprocal;
      CHECK(reciprocal * p >= 1);
      const int multiples = (1 << 23) / p;
      CHECK((multiples * p - 1) * reciprocal < multiples);
    }
  }
}

}  // namespace
}  // namespace fastgemm
