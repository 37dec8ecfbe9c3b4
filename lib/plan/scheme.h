// A scheme is one way to compute a product. This is all that the planner knows of it; the schemes
// themselves are in lib/schemes.
#pragma once

#include <optional>

#include "core/function_ref.h"
#include "core/integer.h"
#include "plan/planner.h"

namespace fastgemm {

struct Estimate {
  double microseconds;
  Tuning tuning;
};

// Where a scheme sends its plans. A scheme that builds on others gives them one of its own.
struct Proposals {
  // Takes a plan with its largest parts. The planner makes the parts fit the workspace, and fills
  // in the rest.
  FunctionRef<void, Plan&> add;
  // Whether a plan that takes at least so many microseconds, with that handicap, could still be
  // chosen. Most cannot, and need not be worked out.
  FunctionRef<bool, double, double> could_win;
};

// Each function gets the whole problem. Where it gets a plan, this scheme is the plan's first.
class Scheme {
 public:
  // Proposes each plan by which it could compute the problem.
  virtual void propose(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
                       const Proposals& plans) const = 0;

  // Whether the schemes after it in the list must keep away, since they would break a promise.
  virtual bool claims(const Problem& /*problem*/) const { return false; }

  // If so no other scheme may wrap it, since that one's parts would change its bits.
  virtual bool needs_whole_product() const { return false; }

  // Nothing, if the plan's parts are too large for its kernels to count.
  virtual std::optional<std::size_t> workspace_bytes(const Problem& problem,
                                                     const Plan& plan) const = 0;

  // Sets the plan's workspace to at most `bytes`, and changes no bit of its result. Returns false,
  // with the least workspace that will do, if that is more. The default halves the parts.
  virtual bool fit(const Problem& problem, Plan& plan, std::size_t bytes) const;

  virtual Estimate estimate(const Problem& problem, const Plan& plan,
                            const GpuProfile& gpu) const = 0;

  // The plan's time on hard data. A call is taken from cuBLAS only if that loses little.
  virtual double worst_microseconds(const Problem& /*problem*/, const Plan& plan,
                                    const GpuProfile& /*gpu*/) const {
    return plan.microseconds;
  }

  // For the log and fastgemm_last_kernel().
  virtual const char* kernel_name(const Plan& plan) const {
    return plan.schemes[1].scheme != nullptr ? plan.schemes[1].scheme->kernel_name(plan.inner())
                                             : c_name_of(*plan.kernel);
  }

 protected:
  ~Scheme() = default;  // they are constants, since calls may come from exit handlers
};

// What the schemes of schemes/list.inc propose.
void propose_all(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
                 const Proposals& plans);

// The same for the product that a scheme turns a problem into, so that it can wrap these plans.
// They must suit each of its parts, so a claim on the whole does not count.
void propose_inner(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
                   const Proposals& plans);

// Adds up `estimate_part(part)` over all parts. The first sets the tuning.
template <class EstimatePart>
Estimate estimate_parts(const Problem& problem, const Plan& plan, EstimatePart estimate_part) {
  const Extent& size = plan.part_size;
  const double parts = count_parts(problem, plan);
  const double like_first =
      problem.triangle == Triangle::none
          ? parts
          : static_cast<double>(ceil_div(problem.batch, size.batch) * ceil_div(problem.m, size.m));
  Estimate all = estimate_part(first_part(problem, plan));
  all.microseconds *= like_first;
  if (parts > like_first)
    all.microseconds += (parts - like_first) * estimate_part(problem.part({}, size)).microseconds;
  return all;
}

inline const char* kernel_name(const Plan& plan) { return plan.scheme().kernel_name(plan); }

}  // namespace fastgemm
