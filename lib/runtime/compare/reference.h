// The host BLAS's answer to a job, kept aside to judge another answer by.
#pragma once

#include <vector>

#include "core/job.h"
#include "host/host_blas.h"

namespace fastgemm {

class Reference {
 public:
  // Copies what it needs of C, so construct it before C changes.
  Reference(const Job& job, const HostBlas& blas);

  void compute();

  // Between this answer and the one now in C, as a share of what two valid answers may differ by.
  double worst_difference();

 private:
  void add_product_magnitudes();

  const Job& job_;
  const HostBlas& blas_;
  Job copy_;
  std::vector<std::byte> results_;
  std::vector<float> magnitudes_;
};

}  // namespace fastgemm
