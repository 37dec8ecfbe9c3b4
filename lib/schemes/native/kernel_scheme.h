// A scheme whose product is one kernel of the catalog, after its pre-passes and in slices of k.
// As it stands it is the native scheme, which multiplies values as they are. Schemes that split
// values into pieces derive from it.
#pragma once

#include "plan/scheme.h"

namespace fastgemm {

class KernelScheme : public Scheme {
 public:
  void propose(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
               const Proposals& plans) const override;
  std::optional<std::size_t> workspace_bytes(const Problem& problem,
                                             const Plan& plan) const override;
  Estimate estimate(const Problem& problem, const Plan& plan, const GpuProfile& gpu) const override;

 protected:
  ~KernelScheme() = default;

  // Whether to propose this row, whatever its tile. `is_forced` says that the user has named it, or
  // its family.
  virtual bool takes(const KernelSpec& spec, const Problem& problem, bool is_forced) const = 0;
  // `first` is the operand that the kernel takes for its A.
  virtual Prepass prepass_for(const KernelSpec& spec, const Operand& operand, bool first) const;
  // Rounding errors grow with the length of a running sum, so a very long k is sliced for accuracy.
  virtual std::int64_t longest_slice(const KernelSpec& spec) const;
  virtual double handicap_for(const Problem& /*problem*/) const { return 1; }
  virtual std::size_t bytes_of_part(const Problem& part, const Plan& plan) const;

 private:
  bool should_swap(const KernelSpec& spec, const Problem& problem) const;
};

}  // namespace fastgemm
