// The host BLAS's answer to a problem, kept aside to judge another answer by.
#pragma once

#include <vector>

#include "core/difference.h"
#include "core/problem.h"
#include "host/host_blas.h"

namespace fastgemm {

// Between two answers, as shares of what two valid ones may differ by.
struct Difference {
  double worst = 0;    // of any element, by the error bound
  double of_gate = 0;  // in norm, by NormGate
};

class Reference {
 public:
  // Copies what it needs of C, so construct it before C changes.
  Reference(const Problem& problem, const HostBlas& blas);

  void compute();

  // Between this answer and the one now in C.
  Difference difference();

 private:
  enum class Inputs : std::uint8_t { values, magnitudes };

  template <class Body>
  void for_each_pair(Body body) const;
  void add_product(Inputs inputs, std::int64_t first_l, std::int64_t end_l,
                   std::vector<float>& sums) const;
  std::vector<float> measure_drifts(const NormGate& gate) const;
  Difference judge(const DifferenceJudge& by, const std::vector<float>& drifts) const;

  const Problem& problem_;
  HostBlas blas_;
  Problem copy_;
  std::vector<std::byte> results_;
  std::vector<float> old_sizes_;  // |beta C|; empty if beta is 0
  std::vector<float> magnitudes_;
};

}  // namespace fastgemm
