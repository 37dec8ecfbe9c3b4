// The judges of `bench` and `compare` fail wrong answers that the worst-case bound admits, and pass
// honest ones.
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <span>

#include "diagnostics/compare/reference.h"
#include "runtime/caller_blas.h"
#include "support/subnormal_rows.h"
#include "tools/bench/elements.h"

namespace fastgemm::testing {
namespace {

using bench::Data;
using bench::Generator;
using bench::Mode;
using bench::Place;
using Row = std::span<const float>;
using Values = std::function<float(Place)>;
using Dot = std::function<float(float start, Row a, Row b)>;

constexpr Mode kFp32 = bench::kModes[0];
constexpr Mode kTf32 = bench::kModes[2];
constexpr Mode kF16 = bench::kModes[3];
constexpr Mode kBf16 = bench::kModes[4];

float zeros(float /*start*/, Row /*a*/, Row /*b*/) { return 0; }

// As netlib's sgemm does it: one running sum, which starts from C.
float fma_loop(float start, Row a, Row b) {
  for (std::size_t l = 0; l < a.size(); ++l) start = std::fma(a[l], b[l], start);
  return start;
}

float to_tf32(float value) {
  return std::bit_cast<float>(shift_right_to_nearest_even(std::bit_cast<std::uint32_t>(value), 13)
                              << 13);
}

double exact_dot(double start, Row a, Row b, const std::function<double(float)>& input) {
  for (std::size_t l = 0; l < a.size(); ++l) start += input(a[l]) * input(b[l]);
  return start;
}

float tf32_product(float start, Row a, Row b) {
  return static_cast<float>(exact_dot(start, a, b, to_tf32));
}

// Coarser than any tensor core: every single addition is cut towards zero.
float truncating_loop(float start, Row a, Row b) {
  for (std::size_t l = 0; l < a.size(); ++l) {
    const double sum = start + double{to_tf32(a[l])} * to_tf32(b[l]);
    start =
        static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(sum) >> 29 << 29));
  }
  return start;
}

// A square product with an FP32 result.
class Exam {
 public:
  Exam(const Mode& mode, std::int64_t side, std::int64_t k, const Values& values)
      : mode_(mode), side_(side), k_(k), start_(side * side) {
    with_single_type(mode.type, [&]<class T>(T /*type*/) {
      stored_.resize(2 * side * k * sizeof(T));
      for (std::int64_t i = 0; i < 2 * side * k; ++i) {
        const T value = narrow<T>(values({i >= side * k, i / k % side, i % k}));
        std::memcpy(&stored_[i * sizeof(T)], &value, sizeof value);
        inputs_.push_back(widen(value));
      }
    });
  }

  // Sets beta to 1, and C to minus the product.
  void cancel_with_c() {
    for (std::int64_t i = 0; i < side_ * side_; ++i) start_[i] = -static_cast<float>(exact(i));
    beta_ = 1;
  }

  Difference by_compare(const Dot& dot) const {
    std::vector<float> c = start_;
    const Problem problem{.m = side_,
                          .n = side_,
                          .k = k_,
                          .math = mode_.math,
                          .beta = beta_,
                          .a = {stored_.data(), k_, 0, Major::k, mode_.type},
                          .b = {stored_.data() + stored_.size() / 2, k_, 0, Major::k, mode_.type},
                          .c = {c.data(), side_}};
    Reference reference(problem, native_caller_blas().host_blas());
    reference.compute();
    for (std::int64_t i = 0; i < side_ * side_; ++i) c[i] = dot(c[i], a(i), b(i));
    return reference.difference();
  }

  // `bench` has no beta, and its result has the inputs' type.
  Difference by_bench(const Dot& dot) const {
    const bench::Tolerance tolerance(mode_, k_);
    bench::ErrorSums sums;
    for (std::int64_t i = 0; i < side_ * side_; ++i) {
      const float value = with_single_type(
          mode_.type, [&]<class T>(T /*type*/) { return widen(narrow<T>(dot(0, a(i), b(i)))); });
      const auto size = [&](float input) { return magnitude_of(mode_.type, input); };
      sums.add(value, exact(i), exact_dot(0, a(i), b(i), size), tolerance);
    }
    return {sums.deviation().of_bound, sums.deviation().of_tolerance};
  }

 private:
  Row a(std::int64_t i) const { return Row(inputs_).subspan(i / side_ * k_, k_); }
  Row b(std::int64_t i) const { return Row(inputs_).subspan((side_ + i % side_) * k_, k_); }
  double exact(std::int64_t i) const { return exact_dot(0, a(i), b(i), std::identity()); }

  Mode mode_;
  std::int64_t side_;
  std::int64_t k_;
  float beta_ = 0;
  std::vector<float> start_;
  std::vector<float> inputs_;  // A and then B, as rounded to their type
  std::vector<std::byte> stored_;
};

void check_passes(const Difference& difference) {
  CHECK(difference.worst <= 1);
  CHECK(difference.of_tolerance <= 1);
}

void check_both_pass(const Exam& exam, const Dot& dot) {
  check_passes(exam.by_bench(dot));
  check_passes(exam.by_compare(dot));
}

void check_only_the_tolerance_fails(const Exam& exam, const Dot& dot) {
  for (const Difference& difference : {exam.by_bench(dot), exam.by_compare(dot)}) {
    CHECK(difference.worst < 1);
    CHECK(difference.of_tolerance > 1.25);
  }
}

// The same for all l, so that roundings repeat.
float constant(Place at) { return Generator{Data::positive, 1, 1}(at.whole_row()); }

TEST_CASE("a result of zeros is caught at k = 500000") {
  for (const Mode& mode : {kFp32, kF16}) {
    check_only_the_tolerance_fails(Exam(mode, 3, 500000, Generator{Data::uniform, 1, 1}), zeros);
  }
}

TEST_CASE("a product of inputs rounded to TF32 is caught at k = 4096") {
  for (const Data data : {Data::normal, Data::uniform, Data::graded}) {
    check_only_the_tolerance_fails(Exam(kFp32, 16, 4096, Generator{data, 1, 1}), tf32_product);
  }
  const auto gram = [](Place at) { return bench::Draws{1}.gaussian({false, at.row, at.l}); };
  check_only_the_tolerance_fails(Exam(kFp32, 16, 4096, gram), tf32_product);
}

TEST_CASE("a plain FMA loop passes on every kind of data") {
  for (std::size_t data = 0; data < bench::kDataNames.size(); ++data) {
    for (const std::int64_t k : {3, 200}) {
      INFO(bench::kDataNames[data], " at k = ", k);
      check_both_pass(Exam(kFp32, 4, k, Generator{static_cast<Data>(data), k, 1, 4, 4}), fma_loop);
    }
  }
}

TEST_CASE("long sums pass, though their errors grow with k") {
  // Few values, with a mean of zero, as in centred counts.
  const auto centred = [](Place at) { return bench::Draws{1}.unit(at) < 0.3 ? 0.7F : -0.3F; };
  int turn = 0;
  for (const Values& values :
       std::vector<Values>{Generator{Data::positive, 1, 1}, Generator{Data::uniform, 1, 1},
                           Generator{Data::cancelling, 1, 1}, constant, centred}) {
    INFO("data number ", turn++);
    check_both_pass(Exam(kFp32, 2, 300000, values), fma_loop);
    for (const Mode& mode : {kTf32, kF16, kBf16}) {
      INFO(mode.name);
      check_both_pass(Exam(mode, 2, 30000, values), truncating_loop);
    }
  }
}

TEST_CASE("the residual of an orthogonal matrix passes") {
  constexpr std::int64_t kLength = 4096;
  const auto cosines = [](Place at) {
    return static_cast<float>(std::cos(M_PI * (at.l + 0.5) * at.row / kLength) /
                              std::sqrt(kLength / 2));
  };
  Exam exam(kFp32, 8, kLength, cosines);
  check_both_pass(exam, fma_loop);
  exam.cancel_with_c();
  check_passes(exam.by_compare(fma_loop));
}

TEST_CASE("compare passes sums that climb and then cancel, or that cancel C") {
  for (const std::int64_t k : {40, 256, 100000}) {
    INFO("k = ", k);
    const auto step = [=](Place at) {
      if (at.in_b) return constant(at);
      return constant(at) * (at.l < k / 4 ? 3.0F : -1.0F);
    };
    check_passes(Exam(kFp32, 3, k, step).by_compare(fma_loop));
    for (const Values& values : std::vector<Values>{constant, Generator{Data::uniform, 1, 1}}) {
      Exam exam(kFp32, 3, k, values);
      exam.cancel_with_c();
      check_passes(exam.by_compare(fma_loop));
    }
  }
}

TEST_CASE("a subnormal 16-bit input counts as the smallest normal value, and no more") {
  const auto first_term = [](float /*start*/, Row a, Row b) { return a[0] * b[0]; };
  for (const Mode& mode : {kF16, kBf16}) {
    const Exam exam(mode, 2, kSubnormalRowLength,
                    [&](Place at) { return subnormal_rows(mode.type, at); });
    check_both_pass(exam, first_term);  // the tensor cores' answer
    CHECK(exam.by_compare(zeros).worst > 1);
  }
  CHECK(magnitude_of(Element::f16, -0x1p-24) == 0x1p-14);
  CHECK(magnitude_of(Element::bf16, 0x1p-133) == 0x1p-126);
  CHECK(magnitude_of(Element::f16, 0) == 0);
  CHECK(magnitude_of(Element::f32, 0x1p-149) == 0x1p-149);
}

}  // namespace
}  // namespace fastgemm::testing
