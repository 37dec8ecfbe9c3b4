// The host BLAS's answer to a problem, kept aside to judge another answer by.
#pragma once

#include <vector>

#include "core/difference.h"
#include "core/problem.h"
#include "host/host_blas.h"

namespace fastgemm {

// Between two answers, as shares of what two valid ones may differ by.
struct Difference {
  double worst = 0;         // of any element, by the error bound
  double of_tolerance = 0;  // in norm, by NormTolerance
};

class Reference {
 public:
  // Copies what it needs of C, so construct it before C changes.
  Reference(const Problem& problem, const HostBlas& blas);

  void compute();

  // Between this answer and the one now in C. Two valid solutions of an ill-conditioned system
  // can be far apart, so a solve is judged by its residual.
  Difference difference() const;

 private:
  // One for each element, densely. The size of a complex number is the sum of its parts' sizes.
  using Sizes = std::vector<double>;

  template <class Body>
  void for_each_pair(Body body) const;
  template <class Real>
  Sizes measure_magnitudes(const Problem& product) const;
  Sizes measure_drifts(const Problem& product, const NormTolerance& tolerance,
                       const Sizes& magnitudes) const;
  Difference judge_residual() const;
  Difference judge(const DifferenceJudge& by, const Sizes& magnitudes, const Sizes& drifts) const;

  const Problem& problem_;
  HostBlas blas_;
  Problem copy_;
  std::vector<std::byte> results_;
  std::vector<std::byte> right_sides_;  // of a triangular routine, laid out as the results
  Sizes old_sizes_;                     // of beta C; empty if beta is 0
};

}  // namespace fastgemm
