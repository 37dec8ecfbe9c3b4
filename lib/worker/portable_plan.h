// A plan without its pointers, so that another process can run it.
#pragma once

#include <array>

#include "plan/gpu_profile.h"
#include "plan/plan.h"

namespace fastgemm::worker {

class PortablePlan {
 public:
  PortablePlan() = default;
  explicit PortablePlan(const Plan& plan);

  Plan on(const GpuProfile& gpu) const;

 private:
  using Name = std::array<char, 40>;

  Plan plan_{};                           // its pointers mean nothing here
  std::array<std::size_t, 3> schemes_{};  // places in schemes/list.inc, from 1
  Name kernel_{};
  Name filter_{};
};

}  // namespace fastgemm::worker
