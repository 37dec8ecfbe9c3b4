#include "support/wide_product.h"

#include <fastgemm/cblas.h>
#include <fmt/core.h>

#include <cstring>
#include <random>

#include "core/error_bound.h"
#include "core/unaligned.h"

namespace fastgemm::testing {
namespace {

using Value = std::complex<long double>;

Value value_of(Scalar scalar) { return {scalar.re, scalar.im}; }

// What the terms of each part of x * y add up to, without their signs.
Value magnitudes(Value x, Value y) {
  return {std::abs(x.real() * y.real()) + std::abs(x.imag() * y.imag()),
          std::abs(x.real() * y.imag()) + std::abs(x.imag() * y.real())};
}

Value load(Element type, const std::vector<std::byte>& image, std::size_t place) {
  return with_type(type, [&]<class T>(T /*type*/) {
    return value_of(widen(load_element<T>(image.data(), static_cast<std::int64_t>(place))));
  });
}

void store(Element type, std::byte* image, std::size_t place, Scalar value) {
  with_type(type, [&]<class T>(T /*type*/) {
    store_element(image, static_cast<std::int64_t>(place), narrow<T>(value.as<SumOf<T>>()));
  });
}

}  // namespace

std::string to_string(const WideCase& t) {
  return fmt::format("{} {} {} m={} n={} k={} batch={} alpha={}+{}i beta={}+{}i padding={}",
                     t.row_major ? "row" : "col", t.transa, t.transb, t.m, t.n, t.k, t.batch,
                     t.alpha.re, t.alpha.im, t.beta.re, t.beta.im, t.padding);
}

WideProduct::WideProduct(const WideCase& test, Element type) : case_(test), type_(type) {
  if (!is_complex(type)) case_.alpha.im = case_.beta.im = 0;
  for (Scalar* scalar : {&case_.alpha, &case_.beta}) {
    if (sum_of(part_of(type)) == Element::f32) *scalar = scalar->as<Complex<float>>();
  }
  a_ = make(test.m, test.k, test.transa, case_.alpha != 0, 1);
  b_ = test.b_is_a ? view_of_a() : make(test.k, test.n, test.transb, case_.alpha != 0, 2);
  c_ = make(test.m, test.n, FASTGEMM_NO_TRANS, case_.beta != 0, 3);
  if (test.has_symmetric_c && case_.beta != 0) make_c_symmetric();
  for (std::int64_t line = 0; line < test.batch * test.m; ++line) {
    for (std::int64_t col = 0; col < test.n; ++col) {
      if (is_inside(test.triangle, line, col)) expect(line / test.m, line % test.m, col);
    }
  }
}

WideProduct::Matrix WideProduct::make(std::int64_t rows, std::int64_t cols, int trans, bool is_read,
                                      unsigned seed) const {
  Matrix matrix;
  matrix.by_rows = case_.row_major != transposes(trans);
  matrix.ld = std::max<std::int64_t>(1, matrix.by_rows ? cols : rows) + case_.padding;
  matrix.stride = matrix.ld * (matrix.by_rows ? rows : cols);
  const auto count = static_cast<std::size_t>(case_.batch * matrix.stride + 1);
  matrix.values.resize(count);
  matrix.image.assign(count * size_of(type_), std::byte{0xff});
  std::mt19937_64 random(seed);
  const auto draw = [&] {
    return case_.is_exact ? static_cast<double>(random() % 15) - 7
                          : std::uniform_real_distribution(-1.0, 1.0)(random);
  };
  for (std::int64_t i = 0; i < case_.batch * rows * cols && is_read; ++i) {
    const std::size_t place = matrix.place(i / cols / rows, i / cols % rows, i % cols);
    store(type_, matrix.image.data(), place, {draw(), case_.imaginary_scale * draw()});
    const Value value = load(type_, matrix.image, place);
    matrix.values[place] = trans >= kConjTrans ? std::conj(value) : value;
  }
  matrix.block = backend().allocate(matrix.image.size(), true);
  matrix.block->copy(matrix.block->data(), matrix.image.data(), matrix.image.size());
  if (case_.has_pointers) {
    std::vector<std::uintptr_t> starts;
    starts.reserve(static_cast<std::size_t>(case_.batch));
    for (std::int64_t copy = 0; copy < case_.batch; ++copy)
      starts.push_back(reinterpret_cast<std::uintptr_t>(matrix.block->data() +
                                                        copy * matrix.stride * size_of(type_)));
    const std::size_t bytes = starts.size() * sizeof starts[0];
    matrix.pointers = backend().allocate(bytes, false);
    matrix.pointers->copy(matrix.pointers->data(), starts.data(), bytes);
  }
  return matrix;
}

WideProduct::Value WideProduct::image_of(Value value) const {
  return (case_.transa >= kConjTrans) != (case_.transb >= kConjTrans) ? std::conj(value) : value;
}

WideProduct::Matrix WideProduct::view_of_a() const {
  Matrix matrix;
  matrix.by_rows = !a_.by_rows;
  matrix.ld = a_.ld;
  matrix.stride = a_.stride;
  for (const Value& value : a_.values) matrix.values.push_back(image_of(value));
  return matrix;
}

void WideProduct::make_c_symmetric() {
  for (std::int64_t line = 0; line < case_.batch * case_.m; ++line) {
    const std::int64_t row = line % case_.m;
    for (std::int64_t col = 0; col <= row; ++col) {
      const Value below = c_.values[c_.place(line / case_.m, row, col)];
      const Value image = col < row ? image_of(below) : (below + image_of(below)) / 2.0L;
      const std::size_t place = c_.place(line / case_.m, col, row);
      c_.values[place] = image;
      store(type_, c_.image.data(), place,
            {static_cast<double>(image.real()), static_cast<double>(image.imag())});
    }
  }
}

void WideProduct::expect(std::int64_t copy, std::int64_t row, std::int64_t col) {
  Value sum;
  Value size;
  for (std::int64_t l = 0; l < case_.k; ++l) {
    const Value x = a_.values[a_.place(copy, row, l)];
    const Value y = case_.triangle == Triangle::none ? b_.values[b_.place(copy, l, col)]
                                                     : a_.values[a_.place(copy, col, l)];
    sum +=
        Value(x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real());
    size += magnitudes(x, y);
  }
  const std::size_t place = c_.place(copy, row, col);
  const Value alpha = value_of(case_.alpha);
  const Value beta = value_of(case_.beta);
  expected_.push_back({place, alpha * sum + beta * c_.values[place],
                       magnitudes(alpha, size) + magnitudes(beta, c_.values[place])});
}

void WideProduct::call(const Route& route) const {
  const WideCase& t = case_;
  const int layout = t.row_major ? FASTGEMM_ROW_MAJOR : FASTGEMM_COL_MAJOR;
  const auto syrk = [&]<class T>(auto* routine, T /*type*/) {
    routine(static_cast<CBLAS_LAYOUT>(layout),
            t.triangle == Triangle::upper ? CblasUpper : CblasLower,
            static_cast<CBLAS_TRANSPOSE>(t.transa), static_cast<int>(t.n), static_cast<int>(t.k),
            t.alpha.as<T>(), static_cast<const T*>(a_.data()), static_cast<int>(a_.ld),
            t.beta.as<T>(), static_cast<T*>(c_.data()), static_cast<int>(c_.ld));
  };
  if (t.triangle != Triangle::none)
    return type_ == Element::f64 ? syrk(cblas_dsyrk, double{}) : syrk(cblas_ssyrk, float{});

  fastgemm_options options{};
  options.size = sizeof options;
  options.kernel = route.kernel != nullptr ? c_name_of(*route.kernel) : nullptr;
  options.workspace_limit = t.workspace_limit;
  options.split_k = t.split_k;
  options.math = FASTGEMM_MATH_FP32 + static_cast<int>(route.math);
  options.device = route.on_gpu ? FASTGEMM_DEVICE_GPU : FASTGEMM_DEVICE_CPU;
  alignas(16) std::array<std::byte, 32> scalars{};
  store(sum_of(type_), scalars.data(), 0, t.alpha);
  store(sum_of(type_), scalars.data(), 1, t.beta);
  const void* const alpha = scalars.data();
  const void* const beta = scalars.data() + size_of(sum_of(type_));
  const void* const b = (t.b_is_a ? a_ : b_).data();
  if (t.batch == 1 && type_ == Element::f64) {
    fastgemm_dgemm(layout, t.transa, t.transb, t.m, t.n, t.k, t.alpha.re,
                   static_cast<const double*>(a_.data()), a_.ld, static_cast<const double*>(b),
                   b_.ld, t.beta.re, static_cast<double*>(c_.data()), c_.ld, &options);
  } else if (t.batch == 1 && is_complex(type_)) {
    (type_ == Element::c32 ? fastgemm_cgemm : fastgemm_zgemm)(
        layout, t.transa, t.transb, t.m, t.n, t.k, alpha, a_.data(), a_.ld, b, b_.ld, beta,
        c_.data(), c_.ld, &options);
  } else {
    const auto stride = [&](const Matrix& matrix) { return t.has_pointers ? 0 : matrix.stride; };
    const fastgemm_product product{.size = sizeof product,
                                   .input = static_cast<int>(type_),
                                   .output = static_cast<int>(type_),
                                   .layout = layout,
                                   .transa = t.transa,
                                   .transb = t.transb,
                                   .has_pointers = t.has_pointers ? 1 : 0,
                                   .m = t.m,
                                   .n = t.n,
                                   .k = t.k,
                                   .batch = t.batch,
                                   .alpha = t.alpha == 1 ? nullptr : alpha,
                                   .beta = t.beta == 0 ? nullptr : beta,
                                   .a = a_.data(),
                                   .lda = a_.ld,
                                   .stride_a = stride(a_),
                                   .b = b,
                                   .ldb = b_.ld,
                                   .stride_b = stride(b_),
                                   .c = nullptr,
                                   .ldc = 0,
                                   .stride_c = 0,
                                   .d = c_.data(),
                                   .ldd = c_.ld,
                                   .stride_d = stride(c_),
                                   .bias = nullptr,
                                   .stride_bias = 0,
                                   .bias_axis = 0,
                                   .activation = 0};
    fastgemm_matmul(&product, &options);
  }
}

WideVerdict WideProduct::run(const Route& route) const {
  std::vector<std::byte> image = c_.image;
  c_.block->copy(c_.block->data(), image.data(), image.size());
  call(route);
  if (fastgemm_last_status() != FASTGEMM_SUCCESS) throw std::runtime_error(fastgemm_last_error());
  c_.block->copy(image.data(), c_.block->data(), image.size());

  const ErrorBound bound = error_bound(type_, type_, route.math, case_.k, case_.alpha);
  const auto bytes = static_cast<std::size_t>(size_of(type_));
  WideVerdict verdict;
  for (std::int64_t i = 0; case_.b_is_a && i < case_.batch * case_.m * case_.m; ++i) {
    const std::int64_t line = i / case_.m;
    const auto at = [&](std::int64_t row, std::int64_t col) {
      return load(type_, image, c_.place(line / case_.m, row, col));
    };
    verdict.unlike_mirror +=
        at(line % case_.m, i % case_.m) != image_of(at(i % case_.m, line % case_.m)) ? 1 : 0;
  }
  for (const auto& [place, exact, magnitude] : expected_) {
    const Value error = load(type_, image, place) - exact;
    for (const auto& [off, size] :
         {std::pair{error.real(), magnitude.real()}, {error.imag(), magnitude.imag()}}) {
      const auto share = static_cast<double>(
          std::abs(off) / bound.at(static_cast<double>(size), static_cast<double>(exact.real())));
      verdict.of_bound = std::isnan(share) ? INFINITY : std::max(verdict.of_bound, share);
    }
    std::memcpy(&image[place * bytes], &c_.image[place * bytes], bytes);
  }
  verdict.gaps_intact = image == c_.image;
  return verdict;
}

}  // namespace fastgemm::testing
