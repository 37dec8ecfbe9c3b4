// The bounds that docs/accuracy.md promises.
#pragma once

#include <cstdint>

#include "core/problem.h"

namespace fastgemm {

struct ErrorBound {
  double per_magnitude;  // of |alpha||A||B| + |beta||C|, with A and B through magnitude_of()
  double per_result;
  double absolute;

  constexpr double at(double magnitude, double exact) const {
    return per_magnitude * magnitude + per_result * (exact < 0 ? -exact : exact) + absolute;
  }
};

// Whether a kernel may multiply this type as it is on tensor cores that truncate. FP32 is split or
// rounded first, and those for FP64 round as FMA does.
constexpr bool is_tensor_core_input(Element type) {
  switch (type) {
    case Element::f32:
    case Element::f64:
    case Element::c32:
    case Element::c64:
      return false;
    case Element::f16:
    case Element::bf16:
      return true;
  }
  __builtin_unreachable();
}

// What an input counts for in |A||B|. Tensor cores align a product by its operands' exponent
// fields, so a subnormal value costs the other terms as many bits as the smallest normal one does.
constexpr double magnitude_of(Element input, double value) {
  const double size = value < 0 ? -value : value;
  if (!is_tensor_core_input(input) || size == 0) return size;
  const double smallest_normal = info_of(input).smallest_normal;
  return size < smallest_normal ? smallest_normal : size;
}

// The relative error of one addition. Tensor cores truncate where FMA rounds.
constexpr double rounding_of_sums(Element input, Math math) {
  const bool is_tf32 = part_of(input) == Element::f32 && math == Math::tf32;
  return is_tensor_core_input(input) || is_tf32 ? 0x1p-22 : info_of(input).unit_roundoff;
}

// Each part of a complex result is a real sum of 2k terms, and a complex alpha adds two roundings.
constexpr std::int64_t count_terms(Element input, std::int64_t k) {
  return is_complex(input) ? 2 * k + 2 : k;
}

constexpr ErrorBound error_bound(Element input, Element output, Math math, std::int64_t k,
                                 Scalar alpha) {
  const auto terms = static_cast<double>(count_terms(input, k));
  const double underflow = (terms * alpha.size() + 2) * info_of(sum_of(input)).smallest_subnormal();
  const double summing = (terms + 2) * rounding_of_sums(input, math);
  if (part_of(input) == Element::f32 && math == Math::tf32)
    return {summing + 0x1p-10 + 0x1p-22, 0, underflow};
  if (output == sum_of(output)) return {summing, 0, underflow};
  const ElementInfo result = info_of(output);
  return {summing, result.unit_roundoff, underflow + result.smallest_subnormal() / 2};
}

}  // namespace fastgemm
