// The launches that every kernel of the catalog needs for one part of a product.
#pragma once

#include <array>

#include "kernels/kernels.h"
#include "schemes/native/layout.h"

namespace fastgemm {

Epilogue make_epilogue(const Problem& problem);

// Whether A's pre-pass also serves for B, as in a matrix times its own transpose.
bool shares_prepass(const Problem& part, const Plan& plan);

// Its functions are called in this order.
class Launches {
 public:
  Launches(const Problem& part, const Plan& plan, const KernelLayout& layout, void* workspace,
           const Queue& queue);

  // For the part's own operands.
  GemmArgs arguments() const;
  // Queues the pre-passes that only copy, and points `args` at the results of all. Returns those of
  // A and B that are left to the scheme.
  std::array<RepackArgs, 2> repack(GemmArgs& args) const;
  void multiply(GemmArgs args) const;
  void sum_slices() const;

 private:
  Output matrix(const Region& region, Element type) const;
  Output partial_sums() const;

  const Problem& part_;
  const Plan& plan_;
  const KernelLayout& layout_;
  std::byte* workspace_;
  const Queue& queue_;
};

}  // namespace fastgemm
