#include "tools/bench/routines.h"

#include <complex>
#include <cstring>

#include "core/error.h"
#include "core/stopwatch.h"
#include "routines/values.h"
#include "tools/bench/fields.h"
#include "tools/bench/free_memory.h"
#include "tools/bench/gpu.h"
#include "tools/bench/parallel.h"

namespace fastgemm::bench {
namespace {

double uniform(std::uint64_t index) {
  index = (index + 1) * 0x9e3779b97f4a7c15;
  index = (index ^ index >> 31) * 0xbf58476d1ce4e5b9;
  return static_cast<double>((index ^ index >> 29) >> 11) * 0x1p-52 - 1;
}

template <class T>
class RoutineWorkload final : public Workload {
  using Wide = std::complex<long double>;

 public:
  explicit RoutineWorkload(const Trial& trial) : trial_(trial) {
    const Shape& shape = trial.shape;
    const bool has_square = has_side(trial.mode.signature);
    fill(a_, has_square ? shape.k * shape.k : shape.a_count(), 1);
    fill(b_, has_square ? shape.c_count() : shape.b_count(), 2);
    fill(c_, shape.c_count(), 2);
    for (std::int64_t i = 0; i < shape.k && has_diag(trial.mode.signature); ++i)
      a_[static_cast<std::size_t>(i * (shape.k + 1))] = Scalar(2 * std::sqrt(shape.k)).as<T>();
    if (trial.memory == Memory::host) return;
    on_gpu_ = {copy_to_gpu(std::as_bytes(std::span(a_))), copy_to_gpu(std::as_bytes(std::span(b_))),
               copy_to_gpu(std::as_bytes(std::span(c_)))};
  }

  Deviation check(const Multiply& multiply, const Tolerance& /*of_one_product*/) override {
    time(multiply, 1);
    if (on_gpu_[2]) transfer(c_.data(), on_gpu_[2].get(), c_.size() * sizeof(T));
    Call call = call_of_routine(trial_, a_.data(), b_.data(), c_.data());
    as_product(call);
    Problem problem = describe(call);
    // A solution is judged by its residual.
    const bool is_solve = call.signature == Signature::TRSM;
    if (problem.structure.is_triangular() && !is_solve) problem.dense().data = b_.data();
    const std::vector<T>& results = is_solve ? b_ : c_;
    const bool is_doubled = problem.structure.operation == Operation::rank_2k;
    const Tolerance tolerance(trial_.mode, (is_doubled ? 2 : 1) * problem.k);
    ErrorSums sums;
    for (std::uint64_t sample = 0; sample < 1024; ++sample) {
      const auto draw = [&](std::int64_t size, std::uint64_t index) {
        return static_cast<std::int64_t>((uniform(index) + 1) / 2 * static_cast<double>(size));
      };
      std::int64_t i = draw(problem.m, 2 * sample);
      std::int64_t j = draw(problem.n, 2 * sample + 1);
      if (!is_inside(problem.triangle, i, j)) std::swap(i, j);
      auto [exact, magnitude] = sum_at(problem, i, j);
      if (is_doubled) {
        const auto [image, its_magnitude] = sum_at(problem, j, i);
        exact += problem.structure.is_hermitian ? std::conj(image) : image;
        magnitude += its_magnitude;
      }
      const Scalar result = results[static_cast<std::size_t>(i * problem.n + j)];
      sums.add(result.re, static_cast<double>(exact.real()), magnitude, tolerance);
      if (kIsComplex<T>)
        sums.add(result.im, static_cast<double>(exact.imag()), magnitude, tolerance);
    }
    return sums.deviation();
  }

  // One call at a time, since a trmm or a trsm must get its right-hand sides back.
  double time(const Multiply& multiply, int calls) override {
    const bool is_in_place = has_diag(trial_.mode.signature);
    double microseconds = 0;
    for (int i = 0; i < calls; ++i) {
      if (on_gpu_[2]) {
        if (is_in_place) transfer(on_gpu_[2].get(), on_gpu_[1].get(), c_.size() * sizeof(T));
        microseconds += microseconds_on_gpu(
            [&] { multiply(on_gpu_[0].get(), on_gpu_[1].get(), on_gpu_[2].get()); });
      } else {
        if (is_in_place) c_ = b_;
        const Stopwatch stopwatch;
        multiply(a_.data(), b_.data(), c_.data());
        microseconds += 1e6 * stopwatch.seconds();
      }
    }
    return microseconds / calls;
  }

 private:
  static void fill(std::vector<T>& matrix, std::int64_t count, std::uint64_t seed) {
    if (2 * count * std::int64_t{sizeof(T)} > free_host_bytes())
      throw Error(FASTGEMM_OUT_OF_MEMORY, "its matrices need more host memory than is free");
    matrix.resize(static_cast<std::size_t>(count));
    for_each_in_parallel(count, [&](std::int64_t i) {
      const std::uint64_t index = (seed << 48) + 2 * static_cast<std::uint64_t>(i);
      matrix[static_cast<std::size_t>(i)] = Scalar(uniform(index), uniform(index + 1)).as<T>();
    });
  }

  static std::pair<Wide, double> sum_at(const Problem& problem, std::int64_t i, std::int64_t j) {
    const auto value = [&](const Operand& operand, std::int64_t row, std::int64_t l) -> Scalar {
      const bool is_square = problem.structure.has_square() && &operand == &problem.square();
      return is_square ? value_of_square<T>(problem, row, l) : value_of<T>(operand, row, l);
    };
    Wide sum = 0;
    double magnitude = 0;
    for (std::int64_t l = 0; l < problem.k; ++l) {
      const Scalar a = value(problem.a, i, l);
      const Scalar b = value(problem.b, j, l);
      sum += Wide(a.re, a.im) * Wide(b.re, b.im);
      magnitude += a.size() * b.size();
    }
    return {sum, magnitude};
  }

  Trial trial_;
  std::vector<T> a_;
  std::vector<T> b_;
  std::vector<T> c_;
  std::array<std::shared_ptr<void>, 3> on_gpu_;
};

}  // namespace

Call call_of_routine(const Trial& trial, const void* a, const void* b, void* c) {
  const Shape& shape = trial.shape;
  const Signature signature = trial.mode.signature;
  const bool has_square = has_side(signature);
  if (shape.batch != 1 ||
      (has_square ? shape.k != shape.m && shape.k != shape.n : shape.m != shape.n)) {
    throw InputError(std::string(trial.mode.name) + " needs a shape with no batch, and with " +
                     (has_square ? "k equal to m or n" : "m equal to n") + ", which " +
                     to_string(shape) + " is not");
  }
  const bool is_transposed = shape.transa && (!has_square || has_diag(signature));
  const int transposed = is_hermitian(signature) ? kConjTrans : FASTGEMM_TRANS;
  const std::int64_t lda = has_square ? shape.k : shape.lda();
  return {
      .signature = signature,
      .input = static_cast<int>(trial.mode.type),
      .output = static_cast<int>(trial.mode.type),
      .transa = is_transposed ? transposed : FASTGEMM_NO_TRANS,
      .transb = signature == Signature::GEMMT && !is_transposed ? transposed : FASTGEMM_NO_TRANS,
      .m = shape.m,
      .n = shape.n,
      .k = shape.k,
      .a = a,
      .lda = lda,
      .b = has_diag(signature) ? c : b,
      .ldb = has_square ? shape.m : lda,
      .c = c,
      .ldc = shape.m,
      .side = shape.k == shape.m ? FASTGEMM_LEFT : FASTGEMM_RIGHT,
      .uplo = FASTGEMM_LOWER,
      .diag = FASTGEMM_NON_UNIT};
}

std::unique_ptr<Workload> routine_workload(const Trial& trial) {
  return with_type(trial.mode.type, [&]<class T>(T /*type*/) -> std::unique_ptr<Workload> {
    return std::make_unique<RoutineWorkload<SumOf<T>>>(trial);
  });
}

}  // namespace fastgemm::bench
