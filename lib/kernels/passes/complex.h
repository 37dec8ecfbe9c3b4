// The passes before and after a complex product that runs as a real one.
// schemes/complex/real_product.h has the layouts.
#pragma once

#include "kernels/args.h"
#include "kernels/launch.h"
#include "kernels/passes/complex_form.h"

namespace fastgemm {

// Writes a complex operand as the real one that its product's form needs.
struct RewriteArgs {
  Rewrite rewrite;
  Operand from;
  Output to;
  std::int64_t rows;
  std::int64_t k;
  std::int64_t copies;
  bool other_is_conjugate;
};
void launch_rewrite(const Queue& queue, const RewriteArgs& args);

// Makes complex results of a real product's sums, and stores them. With no sums it only scales C.
struct CombineArgs {
  ComplexForm form;
  Output sums;
  std::int64_t batch;
  bool conjugate_a;
  bool conjugate_b;
  Epilogue out;
};
void launch_combine(const Queue& queue, const CombineArgs& args);

}  // namespace fastgemm
