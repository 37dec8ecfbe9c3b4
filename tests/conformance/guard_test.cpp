// Shows that the guard is needed. It reaches inside the library, since users cannot switch it off.
#include <doctest/doctest.h>

#include "cuda/device.h"
#include "plan/planner.h"
#include "support/checks.h"

namespace fastgemm::testing {
namespace {

Verdict run_split(const Product& product, const KernelSpec& spec, bool guarded) {
  Device& device = open_device(0);
  const DeviceScope scope(device);
  const Problem problem = describe(product.call());
  Plan plan = make_plan(problem, device.info(), {.filter = {.family = {}, .kernel = &spec}});
  plan.guarded = guarded;
  const DeviceBuffer workspace(device, plan.workspace_bytes, nullptr);
  product.reset();
  device.run(problem, plan, workspace.data(), nullptr);
  device.synchronize(nullptr);
  return product.judge(Math::fp32);
}

TEST_CASE("the sgemm promise fails with the guard switched off" * doctest::test_suite("guard")) {
  for (const Data data : {Data::opposed, Data::special, Data::identity}) {
    const Product product({.m = 48, .n = 48, .k = 160, .data = data}, Element::f32);
    const auto kept = [&](const Verdict& verdict) {
      return verdict.of_bound <= 1 && (data != Data::identity || verdict.inexact == 0);
    };
    for (const Route& route : backend().routes) {
      if (route.kernel == nullptr || route.kernel->format != Format::split) continue;
      INFO(route.name(), " on ", kDataNames[static_cast<std::size_t>(data)]);
      CHECK(kept(run_split(product, *route.kernel, true)));
      CHECK_FALSE(kept(run_split(product, *route.kernel, false)));
    }
  }
}

}  // namespace
}  // namespace fastgemm::testing
