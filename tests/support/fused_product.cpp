#include "support/fused_product.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <utility>

namespace fastgemm::testing {
namespace {

std::vector<float> digits(std::int64_t count, std::uint64_t seed) {
  const Generator generator{Data::digits, 1, seed};
  std::vector<float> values(static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i)
    values[static_cast<std::size_t>(i)] = generator({false, 0, i});
  return values;
}

double activated(fastgemm_activation activation, double x) {
  if (activation == FASTGEMM_RELU) return std::max(x, 0.0);
  if (activation != FASTGEMM_GELU) return x;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

}  // namespace

std::string to_string(const FusedCase& fused) {
  return fmt::format(
      "alpha={} beta={} c_is_apart={} bias_axis={} activation={} on_gpu={} pointers={}",
      fused.alpha, fused.beta, fused.c_is_apart, fused.bias_axis.value_or(-1), fused.activation,
      fused.scalars_on_gpu, fused.has_pointers);
}

FusedProduct::FusedProduct(const Case& test, const Call& plain, const std::vector<float>& sums,
                           const FusedCase& fused)
    : fused_(fused), output_(fused.wide_result ? Element::f32 : static_cast<Element>(plain.input)) {
  const std::int64_t count = std::ssize(sums);
  const std::vector<float> old = digits(count, 7);
  const std::vector<float> unread(sums.size(), NAN);
  const bool per_row = fused.bias_axis == FASTGEMM_BIAS_PER_ROW;
  const std::int64_t biases = per_row ? test.m : test.n;
  const std::vector<float> bias = digits(test.batch * biases, 8);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t of_bias =
        i / (test.m * test.n) * biases + (per_row ? i / test.n % test.m : i % test.n);
    const auto at = static_cast<std::size_t>(i);
    expected_.push_back(activated(
        fused.activation, double{fused.alpha} * sums[at] + double{fused.beta} * old[at] +
                              (fused.bias_axis ? bias[static_cast<std::size_t>(of_bias)] : 0)));
  }

  Storage of_c = test.result;
  of_c.padding += 8;
  c_.emplace(fused.beta != 0 ? old : unread, test.batch, test.m, test.n, test.row_major, output_,
             of_c);
  d_.emplace(fused.beta != 0 && !fused.c_is_apart ? old : unread, test.batch, test.m, test.n,
             test.row_major, output_, test.result);
  bias_.emplace(bias, test.batch, 1, biases, true, output_, test.result);
  const auto scalar = [&](const float& value) -> const void* {
    return fused.scalars_on_gpu ? upload(&value, sizeof value) : &value;
  };
  call_ = {.size = sizeof call_,
           .input = plain.input,
           .output = static_cast<fastgemm_type>(output_),
           .layout = plain.layout,
           .transa = plain.transa,
           .transb = plain.transb,
           .has_pointers = fused.has_pointers,
           .m = plain.m,
           .n = plain.n,
           .k = plain.k,
           .batch = plain.batch,
           .alpha = scalar(fused_.alpha),
           .beta = scalar(fused_.beta),
           .a = plain.a,
           .lda = plain.lda,
           .stride_a = plain.stride_a,
           .b = plain.b,
           .ldb = plain.ldb,
           .stride_b = plain.stride_b,
           .c = fused.c_is_apart ? c_->data() : nullptr,
           .ldc = c_->ld(),
           .stride_c = c_->stride(),
           .d = d_->data(),
           .ldd = d_->ld(),
           .stride_d = d_->stride(),
           .bias = fused.bias_axis ? bias_->data() : nullptr,
           .stride_bias = bias_->stride(),
           .bias_axis = fused.bias_axis.value_or(0),
           .activation = fused.activation};
  if (!fused.has_pointers) return;
  call_.a = pointers_to(call_.a, std::exchange(call_.stride_a, 0), call_.input);
  call_.b = pointers_to(call_.b, std::exchange(call_.stride_b, 0), call_.input);
  if (fused.c_is_apart)
    call_.c = pointers_to(call_.c, std::exchange(call_.stride_c, 0), call_.output);
  call_.d = const_cast<void*>(pointers_to(call_.d, std::exchange(call_.stride_d, 0), call_.output));
}

const void* FusedProduct::upload(const void* value, std::size_t bytes) {
  const Block& block = *uploads_.emplace_back(backend().allocate(bytes, false));
  block.copy(block.data(), value, bytes);
  return block.data();
}

const void* FusedProduct::pointers_to(const void* first, std::int64_t stride, fastgemm_type type) {
  std::vector<const std::byte*> pointers(static_cast<std::size_t>(call_.batch));
  for (std::int64_t i = 0; i < call_.batch; ++i) {
    pointers[static_cast<std::size_t>(i)] =
        static_cast<const std::byte*>(first) + i * stride * size_of(static_cast<Element>(type));
  }
  return upload(static_cast<const void*>(pointers.data()), pointers.size() * sizeof(void*));
}

std::int64_t FusedProduct::count_wrong() const {
  bool gaps_intact = c_->unchanged() && bias_->unchanged();
  const std::vector<float> values = d_->read(gaps_intact);
  const bool is_gelu = fused_.activation == FASTGEMM_GELU;
  const ElementInfo type = info_of(output_);
  std::int64_t wrong = gaps_intact ? 0 : 1;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double size = std::abs(expected_[i]);
    const double allowed = type.unit_roundoff * size + (is_gelu ? 0x1p-21 * (size + 1) : 0);
    wrong += std::abs(values[i] - expected_[i]) <= allowed ? 0 : 1;
  }
  return wrong;
}

}  // namespace fastgemm::testing
