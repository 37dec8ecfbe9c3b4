#include "tools/bench/host_workload.h"

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/stopwatch.h"
#include "tools/bench/free_memory.h"
#include "tools/bench/parallel.h"
#include "tools/bench/problem_of.h"

namespace fastgemm::bench {
namespace {

void multiply_fp64(const Shape& shape, const BlasPeer* blas, const double* a, const double* b,
                   double* c) {
  if (blas != nullptr && blas->has(Element::f64))
    return blas->multiply(shape, Element::f64, a, b, c);
  const Problem problem = problem_of(shape, kModes[0]);  // row-major, so its first factor is B
  for_each_in_parallel(shape.c_count(), [&](std::int64_t i) {
    const std::int64_t batch = i / (problem.m * problem.n);
    const std::int64_t row = i / problem.n % problem.m;
    const std::int64_t col = i % problem.n;
    double sum = 0;
    for (std::int64_t l = 0; l < problem.k; ++l) {
      sum += b[problem.a.offset(batch, row, l)] * a[problem.b.offset(batch, col, l)];
    }
    c[i] = sum;
  });
}

template <class T>
class HostWorkload final : public Workload {
 public:
  static std::int64_t bytes_for(const Shape& shape, Element type) {
    const Shape real = real_shape(shape, type);
    return (shape.a_count() + shape.b_count() + shape.c_count()) * size_of(type) +
           (real.a_count() + real.b_count() + real.c_count()) * 2 * size_of(Element::f64);
  }

  HostWorkload(const Shape& shape, Element type, const BlasPeer* blas)
      : a_(shape.a_count()),
        b_(shape.b_count()),
        c_(shape.c_count()),
        exact_(c_.size() * count_parts(type)),
        magnitudes_(exact_.size()) {
    const Shape real = real_shape(shape, type);
    const auto [a, a_sizes] = fill(input_a(shape), type, true, real.a_count(), a_);
    const auto [b, b_sizes] = fill(input_b(shape), type, false, real.b_count(), b_);
    multiply_fp64(real, blas, a.data(), b.data(), exact_.data());
    multiply_fp64(real, blas, a_sizes.data(), b_sizes.data(), magnitudes_.data());
  }

  Deviation check(const Multiply& multiply, const Tolerance& tolerance) override {
    std::ranges::fill(c_, narrow<T>(Scalar(NAN, NAN).as<SumOf<T>>()));
    multiply(a_.data(), b_.data(), c_.data());
    constexpr std::size_t kParts = kIsComplex<T> ? 2 : 1;
    ErrorSums sums;
    for (std::size_t i = 0; i < exact_.size(); ++i) {
      const Scalar value = widen(c_[i / kParts]);
      sums.add(i % kParts == 0 ? value.re : value.im, exact_[i], magnitudes_[i], tolerance);
    }
    return sums.deviation();
  }

  double time(const Multiply& multiply, int calls) override {
    const Stopwatch stopwatch;
    for (int i = 0; i < calls; ++i) multiply(a_.data(), b_.data(), c_.data());
    return 1e6 * stopwatch.seconds() / calls;
  }

 private:
  // Returns the `count` real values, as rounded to their type, and their magnitudes.
  static std::array<std::vector<double>, 2> fill(const DenseInput& input, Element type,
                                                 bool is_left, std::int64_t count,
                                                 std::vector<T>& matrix) {
    std::array reals{std::vector<double>(count), std::vector<double>(count)};
    std::vector<double> sums(input.count_lines());
    for_each_in_parallel(
        input.count_lines(), [&](std::int64_t i) { sums[i] = input.line_sum(i); }, 16);
    for_each_in_parallel(input.count(), [&](std::int64_t i) {
      input.fill(i, type, is_left, sums.data(), matrix.data(), reals[0].data(), reals[1].data());
    });
    return reals;
  }

  std::vector<T> a_;
  std::vector<T> b_;
  std::vector<T> c_;
  std::vector<double> exact_;
  std::vector<double> magnitudes_;
};

}  // namespace

std::unique_ptr<Workload> host_workload(const Shape& shape, Element type, const BlasPeer* blas) {
  return with_type(type, [&]<class T>(T /*type*/) -> std::unique_ptr<Workload> {
    const std::int64_t needed = HostWorkload<T>::bytes_for(shape, type);
    const std::int64_t available = free_host_bytes();
    if (needed > available) {
      throw Error(FASTGEMM_OUT_OF_MEMORY, "with its FP64 check it needs " +
                                              std::to_string(needed >> 20) + " MiB, and " +
                                              std::to_string(available >> 20) + " MiB are free");
    }
    return std::make_unique<HostWorkload<T>>(shape, type, blas);
  });
}

}  // namespace fastgemm::bench
