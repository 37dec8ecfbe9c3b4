// Moves some of an ExactProduct's matrices to a real GPU.
#pragma once

#include <initializer_list>
#include <optional>

#include "runtime/exact_product.h"
#include "tools/bench/resources.h"

namespace fastgemm::testing {

class OnGpu {
 public:
  OnGpu(ExactProduct& product, std::initializer_list<ExactProduct::Matrix> matrices)
      : product_(product) {
    Problem& problem = product.problem();
    for (const ExactProduct::Matrix matrix : matrices) {
      const std::span<std::byte> bytes = product.storage(matrix);
      std::byte* const copy = copies_[matrix].emplace(std::ssize(bytes)).get();
      check_cuda(cudaMemcpy(copy, bytes.data(), bytes.size(), cudaMemcpyDefault), "upload");
      if (matrix == ExactProduct::kA) problem.a.data = copy;
      if (matrix == ExactProduct::kB) problem.b.data = copy;
      if (matrix == ExactProduct::kC) problem.c.data = copy;
    }
  }

  // Brings C back, for the product to judge.
  void fetch() const {
    if (!copies_[ExactProduct::kC]) return;
    const std::span<std::byte> result = product_.storage(ExactProduct::kC);
    check_cuda(cudaMemcpy(result.data(), copies_[ExactProduct::kC]->get(), result.size(),
                          cudaMemcpyDefault),
               "download");
  }

 private:
  ExactProduct& product_;
  std::optional<bench::DeviceArray<std::byte>> copies_[3];
};

}  // namespace fastgemm::testing
