#include "worker/portable_plan.h"

#include "schemes/schemes.h"

namespace fastgemm::worker {
namespace {

auto all_schemes() {
  return std::to_array<const Scheme*>({
      nullptr,
#define SCHEME(name) schemes::name::scheme,
#include "schemes/list.inc"
#undef SCHEME
  });
}

}  // namespace

PortablePlan::PortablePlan(const Plan& plan) : plan_(plan) {
  const auto all = all_schemes();
  for (std::size_t i = 0; i < schemes_.size(); ++i)
    schemes_[i] =
        static_cast<std::size_t>(std::ranges::find(all, plan.schemes[i].scheme) - all.begin());
  if (plan.kernel != nullptr)
    std::string_view(c_name_of(*plan.kernel)).copy(kernel_.data(), kernel_.size() - 1);
  plan.steps.filter.name.copy(filter_.data(), filter_.size() - 1);
}

Plan PortablePlan::on(const GpuProfile& gpu) const {
  Plan plan = plan_;
  for (std::size_t i = 0; i < schemes_.size(); ++i)
    plan.schemes[i].scheme = all_schemes()[schemes_[i]];
  plan.kernel = find_kernel(kernel_.data());
  plan.steps = {&gpu, parse_kernel_filter(filter_.data()).value_or(KernelFilter{}),
                plan_.steps.workspace_limit, ""};
  return plan;
}

}  // namespace fastgemm::worker
