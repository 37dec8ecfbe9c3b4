// Any routine but a solve, as one plain product of copies of its operands. The error bounds of a
// product then apply to it.
#pragma once

#include <vector>

#include "core/problem.h"

namespace fastgemm {

class DenseProduct {
 public:
  // A plain product stays as it is. The second half of a her2k lacks its factor, which has size 1.
  explicit DenseProduct(const Problem& routine);

  const Problem& problem() const { return problem_; }

 private:
  Problem problem_;
  std::vector<std::byte> a_;
  std::vector<std::byte> b_;
};

}  // namespace fastgemm
