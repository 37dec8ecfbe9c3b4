// Moves some of a Product's matrices to a real card.
#pragma once

#include <initializer_list>
#include <optional>

#include "bench/resources.h"
#include "runtime/product.h"

namespace fastgemm::testing {

class OnCard {
 public:
  OnCard(Product& product, std::initializer_list<Product::Matrix> matrices) : product_(product) {
    Problem& problem = product.job().problem;
    for (const Product::Matrix matrix : matrices) {
      const std::span<std::byte> bytes = product.storage(matrix);
      std::byte* const copy = copies_[matrix].emplace(std::ssize(bytes)).get();
      check_cuda(cudaMemcpy(copy, bytes.data(), bytes.size(), cudaMemcpyDefault), "upload");
      if (matrix == Product::kA) problem.a.data = copy;
      if (matrix == Product::kB) problem.b.data = copy;
      if (matrix == Product::kC) problem.c.data = copy;
    }
  }

  // Brings C back, for the product to judge.
  void fetch() const {
    if (!copies_[Product::kC]) return;
    const std::span<std::byte> result = product_.storage(Product::kC);
    check_cuda(
        cudaMemcpy(result.data(), copies_[Product::kC]->get(), result.size(), cudaMemcpyDefault),
        "download");
  }

 private:
  Product& product_;
  std::optional<bench::DeviceArray<std::byte>> copies_[3];
};

}  // namespace fastgemm::testing
