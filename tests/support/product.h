// One test product: its matrices in the backend's memory, and its exact result.
#pragma once

#include <fastgemm/fastgemm.h>

#include <functional>
#include <optional>
#include <string>

#include "core/call.h"
#include "support/stored_matrix.h"
#include "tools/bench/distributions.h"

namespace fastgemm::testing {

using bench::Data;
using bench::Generator;
using bench::kDataNames;
using bench::Place;

struct Case {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  bool shares_b = false;  // all products of the batch have one B
  bool row_major = false;
  bool transa = false;
  bool transb = false;
  float alpha = 1;
  float beta = 0;
  bool wide_result = false;  // C is FP32 whatever the input
  Data data = Data::digits;
  std::uint64_t seed = 1;
  std::function<float(Place)> values{};  // instead of `data`
  Storage inputs{};
  Storage result{};
  int split_k = 0;
  std::size_t workspace_limit = 0;

  // The three low bits of `layout` choose the layout and both transposes.
  Case in_layout(int layout) const;
};

std::string to_string(const Case& test);

struct Verdict {
  std::vector<float> values;
  bool gaps_intact = true;
  std::int64_t inexact = 0;  // elements that are not the exact result, rounded once
  double of_bound = 0;       // the worst error over its bound; infinite if an Inf or NaN is astray
  double in_norm = 0;        // over the finite elements
};

class Product {
 public:
  // With beta = 0, C starts as NaN.
  Product(const Case& test, Element input);

  // Turns a product with beta = 0 into one with this beta, without making A and B again.
  void set_beta(float beta);

  Call call() const;
  fastgemm_options options_for(const Route& route) const;

  // Restores C, makes the call through the public interface, and judges the result.
  Verdict run(const Route& route) const;

  void reset() const { c_->reset(); }
  Verdict judge(Math math) const;
  bool inputs_unchanged() const { return a_->unchanged() && b_->unchanged(); }

  // What the reference of docs/internals/fp32.md makes of a single FP32 product.
  Verdict judge_reference() const;

  // Takes `values` for A B, and applies alpha and beta with one more rounding.
  Verdict judge_product(std::vector<float> values) const;

 private:
  void compute_exact();
  void compare(Verdict& verdict, Math math) const;

  Case case_;
  Element input_;
  Element output_;
  std::vector<float> a_values_;
  std::vector<float> b_values_;
  std::vector<float> c_values_;
  std::vector<double> exact_;
  std::vector<double> magnitudes_;
  mutable std::vector<float> by_reference_;  // computed on first use
  std::optional<StoredMatrix> a_;
  std::optional<StoredMatrix> b_;
  std::optional<StoredMatrix> c_;
};

fastgemm_status invoke(const Call& call, const fastgemm_options* options);

}  // namespace fastgemm::testing
