#include "support/product.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/error_bound.h"
#include "support/oracle.h"

namespace fastgemm::testing {
namespace {

float rounded_to(Element type, float value) {
  return with_single_type(type, [&]<class T>(T /*type*/) { return widen(narrow<T>(value)); });
}

std::vector<float> make_rows(const Case& test, Element type, bool in_b, std::int64_t copies) {
  const Generator generator{test.data, test.k, test.seed, test.m, test.n};
  const std::int64_t rows = copies * generator.rows(in_b);
  const std::int64_t count = rows * test.k;
  std::vector<float> values(static_cast<std::size_t>(count));
  if (count == 0) return values;
  const std::int64_t lines = generator.count_lines(in_b, copies);
  std::vector<double> sums(static_cast<std::size_t>(lines));
#pragma omp parallel for if (count > 100000 && lines != 0)
  for (std::int64_t line = 0; line < lines; ++line) {
    sums[static_cast<std::size_t>(line)] = generator.line_sum(in_b, line);
  }
#pragma omp parallel for if (count > 100000)
  for (std::int64_t i = 0; i < count; ++i) {
    const Place at{in_b, i / test.k, i % test.k};
    values[static_cast<std::size_t>(i)] =
        rounded_to(type, test.values ? test.values(at) : generator(at, sums.data()));
  }
  return values;
}

std::vector<double> widened(const std::vector<float>& values, std::int64_t copy,
                            std::int64_t count) {
  return {values.begin() + copy * count, values.begin() + (copy + 1) * count};
}

// FMA in order over each chunk of 256 k, and the chunks added in order. A CPU's BLAS sums much like
// this, but its chunks and instructions vary with the processor.
std::vector<float> reference_product(const std::vector<float>& a, const std::vector<float>& b,
                                     const Case& test) {
  constexpr std::int64_t kChunk = 256;
  std::vector<float> result(static_cast<std::size_t>(test.m * test.n));
#pragma omp parallel for
  for (std::int64_t i = 0; i < test.m * test.n; ++i) {
    const float* const row = a.data() + i / test.n * test.k;
    const float* const column = b.data() + i % test.n * test.k;
    for (std::int64_t first = 0; first < test.k; first += kChunk) {
      float sum = 0;
      for (std::int64_t l = first; l < std::min(first + kChunk, test.k); ++l)
        sum = std::fma(row[l], column[l], sum);
      result[static_cast<std::size_t>(i)] += sum;
    }
  }
  return result;
}

}  // namespace

Case Case::in_layout(int layout) const {
  Case result = *this;
  result.transa = (layout & 1) != 0;
  result.transb = (layout & 2) != 0;
  result.row_major = (layout & 4) != 0;
  return result;
}

std::string to_string(const Case& test) {
  std::ostringstream text;
  text << (test.row_major ? "row " : "col ") << "NT"[test.transa ? 1 : 0]
       << "NT"[test.transb ? 1 : 0] << " m=" << test.m << " n=" << test.n << " k=" << test.k
       << " batch=" << test.batch << " alpha=" << test.alpha << " beta=" << test.beta
       << " wide_result=" << test.wide_result
       << " data=" << kDataNames[static_cast<std::size_t>(test.data)] << " seed=" << test.seed
       << " split_k=" << test.split_k << " workspace=" << test.workspace_limit;
  for (const Storage& storage : {test.inputs, test.result}) {
    text << " {padding=" << storage.padding << " aligned=" << storage.aligned
         << " offset=" << storage.offset << "}";
  }
  return text.str();
}

Product::Product(const Case& test, Element input)
    : case_(test),
      input_(input),
      output_(test.wide_result ? Element::f32 : input),
      a_values_(make_rows(test, input, false, test.batch)),
      b_values_(make_rows(test, input, true, test.shares_b ? 1 : test.batch)),
      c_values_(static_cast<std::size_t>(test.batch * test.m * test.n), NAN) {
  compute_exact();
  a_.emplace(a_values_, test.batch, test.m, test.k, test.row_major != test.transa, input,
             test.inputs);
  b_.emplace(b_values_, test.shares_b ? 1 : test.batch, test.n, test.k,
             test.row_major == test.transb, input, test.inputs);
  set_beta(test.beta);
  if (test.inputs.fenced) {
    a_->make_read_only();
    b_->make_read_only();
  }
}

void Product::set_beta(float beta) {
  case_.beta = beta;
  if (beta != 0) {
    const Generator digits{Data::digits, 1, case_.seed + 1};
    for (std::size_t i = 0; i < c_values_.size(); ++i) {
      c_values_[i] = digits({false, 0, static_cast<std::int64_t>(i)});
      const double old = double{beta} * c_values_[i];
      exact_[i] += old;
      magnitudes_[i] += std::abs(old);
    }
  }
  c_.emplace(c_values_, case_.batch, case_.m, case_.n, case_.row_major, output_, case_.result);
}

void Product::compute_exact() {
  const std::int64_t k = case_.alpha == 0 ? 0 : case_.k;
  for (std::int64_t copy = 0; copy < case_.batch; ++copy) {
    std::vector<double> a = widened(a_values_, copy, case_.m * k);
    std::vector<double> b = widened(b_values_, case_.shares_b ? 0 : copy, case_.n * k);
    const std::vector<double> product = openblas_product(a, b, case_.m, case_.n, k);
    for (std::vector<double>* matrix : {&a, &b}) {
      for (double& value : *matrix) value = magnitude_of(input_, value);
    }
    const std::vector<double> magnitude = openblas_product(a, b, case_.m, case_.n, k);
    for (std::size_t i = 0; i < product.size(); ++i) {
      exact_.push_back(case_.alpha * product[i]);
      magnitudes_.push_back(std::abs(case_.alpha) * magnitude[i]);
    }
  }
}

Call Product::call() const {
  const auto op = [](bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; };
  return {.routine = "test",
          .input = static_cast<fastgemm_type>(input_),
          .output = static_cast<fastgemm_type>(output_),
          .layout = case_.row_major ? FASTGEMM_ROW_MAJOR : FASTGEMM_COL_MAJOR,
          .transa = op(case_.transa),
          .transb = op(case_.transb),
          .m = case_.m,
          .n = case_.n,
          .k = case_.k,
          .alpha = case_.alpha,
          .a = a_->data(),
          .lda = a_->ld(),
          .b = b_->data(),
          .ldb = b_->ld(),
          .beta = case_.beta,
          .c = c_->data(),
          .ldc = c_->ld(),
          .stride_a = a_->stride(),
          .stride_b = case_.shares_b ? 0 : b_->stride(),
          .stride_c = c_->stride(),
          .batch = case_.batch};
}

fastgemm_options Product::options_for(const Route& route) const {
  fastgemm_options options{};
  options.size = sizeof options;
  options.kernel = route.kernel != nullptr ? c_name_of(*route.kernel) : nullptr;
  options.workspace_limit = case_.workspace_limit;
  options.split_k = case_.split_k;
  options.math = FASTGEMM_MATH_FP32 + static_cast<int>(route.math);
  options.device = route.on_gpu ? FASTGEMM_DEVICE_GPU : FASTGEMM_DEVICE_CPU;
  return options;
}

Verdict Product::run(const Route& route) const {
  reset();
  const fastgemm_options options = options_for(route);
  if (invoke(call(), &options) != FASTGEMM_SUCCESS) throw std::runtime_error(fastgemm_last_error());
  return judge(route.math);
}

Verdict Product::judge(Math math) const {
  Verdict verdict;
  verdict.values = c_->read(verdict.gaps_intact);
  compare(verdict, math);
  return verdict;
}

Verdict Product::judge_reference() const {
  if (by_reference_.empty()) by_reference_ = reference_product(a_values_, b_values_, case_);
  return judge_product(by_reference_);
}

Verdict Product::judge_product(std::vector<float> values) const {
  Verdict verdict;
  verdict.values = std::move(values);
  for (std::size_t i = 0; i < verdict.values.size(); ++i) {
    verdict.values[i] =
        std::fma(case_.alpha, verdict.values[i], case_.beta == 0 ? 0 : case_.beta * c_values_[i]);
  }
  compare(verdict, Math::fp32);
  return verdict;
}

void Product::compare(Verdict& verdict, Math math) const {
  const ErrorBound bound = error_bound(input_, output_, math, case_.k, case_.alpha);
  double error_squared = 0;
  double exact_squared = 0;
  for (std::size_t i = 0; i < exact_.size(); ++i) {
    const double exact = exact_[i];
    const float value = verdict.values[i];
    if (!std::isfinite(exact) && (value == exact || (std::isnan(value) && std::isnan(exact))))
      continue;
    verdict.inexact += value != rounded_to(output_, static_cast<float>(exact)) ? 1 : 0;
    const double error = std::abs(value - exact);
    if (!std::isfinite(error)) {
      verdict.of_bound = INFINITY;
      continue;
    }
    verdict.of_bound = std::max(verdict.of_bound, error / bound.at(magnitudes_[i], exact));
    error_squared += error * error;
    exact_squared += exact * exact;
  }
  verdict.in_norm = error_squared == 0 ? 0 : std::sqrt(error_squared / exact_squared);
}

fastgemm_status invoke(const Call& call, const fastgemm_options* options) {
  return fastgemm_gemm(call.input, call.output, call.layout, call.transa, call.transb, call.m,
                       call.n, call.k, call.alpha.as<float>(), call.a, call.lda, call.stride_a,
                       call.b, call.ldb, call.stride_b, call.beta.as<float>(), call.c, call.ldc,
                       call.stride_c, call.batch, options);
}

}  // namespace fastgemm::testing
