// A fused call over the A and B of a plain product, and what it must give.
#pragma once

#include "support/product.h"

namespace fastgemm::testing {

struct FusedCase {
  float alpha = 1;
  float beta = 0;
  bool c_is_apart = false;
  std::optional<fastgemm_bias_axis> bias_axis{};
  fastgemm_activation activation = FASTGEMM_NO_ACTIVATION;
  bool scalars_on_gpu = false;
  bool has_pointers = false;
  bool wide_result = false;
};

std::string to_string(const FusedCase& fused);

class FusedProduct {
 public:
  // `sums` are those of the `plain` call, and exact.
  FusedProduct(const Case& test, const Call& plain, const std::vector<float>& sums,
               const FusedCase& fused);

  fastgemm_product call() const { return call_; }

  // Of D's elements, plus one for a write anywhere else.
  std::int64_t count_wrong() const;
  bool result_is_untouched() const { return d_->unchanged(); }

  // Puts a value in the backend's memory, for as long as this product lasts.
  const void* upload(const void* value, std::size_t bytes);

 private:
  const void* pointers_to(const void* first, std::int64_t stride, fastgemm_type type);

  FusedCase fused_;
  Element output_;
  fastgemm_product call_{};
  std::vector<double> expected_;
  std::optional<StoredMatrix> c_;
  std::optional<StoredMatrix> d_;
  std::optional<StoredMatrix> bias_;
  std::vector<std::unique_ptr<Block>> uploads_;
};

}  // namespace fastgemm::testing
