#include "support/checks.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "support/run_tests.h"

namespace fastgemm::testing {
namespace {

void check_kernel(const Case& test, const Route& route, const std::string& kernel) {
  const Problem problem{.m = test.m,
                        .n = test.n,
                        .k = test.k,
                        .batch = test.batch,
                        .math = route.math,
                        .alpha = test.alpha,
                        .a = {.type = route.input}};
  if (!problem.reads_inputs()) return;
  CHECK((kernel != "host") == route.on_gpu);
  if (route.math == Math::strict && route.on_gpu) CHECK(kernel.find("_f32_") != std::string::npos);
  if (route.kernel != nullptr && serves(*route.kernel, problem) && test.workspace_limit != 1) {
    CHECK(kernel == route.name());
  }
}

}  // namespace

bool has_room_for(int gibibytes) {
  const bool enough = backend().free_bytes >> 30 >= static_cast<std::size_t>(gibibytes);
  if (!enough) leave_out("it needs " + std::to_string(gibibytes) + " GiB of the GPU's memory");
  return enough;
}

bool one_of_each(const Route& route) {
  if (route.kernel == nullptr) return true;
  return route.kernel ==
         &*std::find_if(kCatalog.begin(), kCatalog.end(), [&](const KernelSpec& spec) {
           return spec.family == route.kernel->family && spec.format == route.kernel->format &&
                  spec.style == route.kernel->style;
         });
}

bool thin_or_cpu(const Route& route) {
  return route.kernel == nullptr ? !route.on_gpu : route.kernel->style == Style::thin;
}

void check(const Case& test, const RouteFilter& wanted, const Expectation& expect) {
  INFO(to_string(test));
  if (!backend().narrowed && std::ranges::none_of(backend().routes, wanted)) {
    // GPUs differ in their kernels, but a case must suit the host and the emulation.
    REQUIRE_MESSAGE(backend().speed == Speed::gpu, "no route matches");
    return leave_out("this GPU has no kernel for it");
  }
  for (const Element input : {Element::f32, Element::f16, Element::bf16}) {
    std::optional<Product> product;
    for (const Route& route : backend().routes) {
      if (route.input != input || !wanted(route)) continue;
      if (!product) product.emplace(test, input);
      INFO(route.name(), " on ", std::string(name_of(input)));
      const Verdict verdict = product->run(route);
      const std::string kernel = fastgemm_last_kernel();
      INFO("ran ", kernel);
      check_kernel(test, route, kernel);
      CHECK(verdict.gaps_intact);
      CHECK(verdict.of_bound <= 1);
      expect(route, *product, verdict);
    }
    if (product) CHECK(product->inputs_unchanged());
  }
}

void check_bounded(const Case& test, const RouteFilter& wanted) {
  check(test, wanted, [](const Route&, const Product&, const Verdict&) {});
}

void check_exact(const Case& test, const RouteFilter& wanted) {
  check(test, wanted,
        [](const Route&, const Product&, const Verdict& verdict) { CHECK(verdict.inexact == 0); });
}

void check_in_norm(const Route& route, const Product& product, const Verdict& verdict,
                   double floor) {
  if (route.on_gpu)
    CHECK(verdict.in_norm <= std::max(floor, 2 * product.judge_reference().in_norm));
}

std::vector<Case> in_all_layouts(const Case& test) {
  static int next = 0;
  std::vector<Case> cases(backend().speed == Speed::emulated ? 2 : 8);
  for (Case& each : cases) each = test.in_layout(next++);
  return cases;
}

}  // namespace fastgemm::testing
