#include "runtime/exact_product.h"

#include <fastgemm/cblas.h>

#include <algorithm>
#include <complex>
#include <random>

namespace fastgemm::testing {
namespace {

template <class Sum>
std::complex<double> exactly(Sum value) {
  const Scalar wide = value;
  return {wide.re, wide.im};
}

template <class T>
T rounded(std::complex<double> value) {
  return narrow<T>(Scalar(value.real(), value.imag()).as<SumOf<T>>());
}

template <class In>
void multiply_as(const Problem& p) {
  const auto at = [](const Operand& x, std::int64_t batch, std::int64_t row, std::int64_t l) {
    return widen(
        conjugate_if(x.conjugate, static_cast<const In*>(x.data)[x.offset(batch, row, l)]));
  };
  store_plainly(p, [&](std::int64_t batch, std::int64_t i, std::int64_t j) {
    SumOf<In> sum{};
    for (std::int64_t l = 0; l < p.k && p.alpha != 0; ++l) {
      if constexpr (kIsComplex<In>) {
        sum = sum + rounded<In>(exactly(at(p.a, batch, i, l)) * exactly(at(p.b, batch, j, l)));
      } else {
        sum += at(p.a, batch, i, l) * at(p.b, batch, j, l);
      }
    }
    return Scalar(sum);
  });
}

// Positive, since libraries differ in the sign of a zero.
Operand fill(std::vector<std::byte>& storage, Element type, std::int64_t copies, Footprint shape,
             std::int64_t gap, bool with_values, Triangle triangle = Triangle::none) {
  const std::int64_t ld = shape.length + gap;
  const std::int64_t stride = shape.lines * ld + gap;
  storage.assign(static_cast<std::size_t>((copies * stride - 2 * gap) * size_of(type)),
                 std::byte{0xff});
  std::minstd_rand random(static_cast<unsigned>(storage.size()));
  with_type(type, [&]<class T>(T /*type*/) {
    for (std::int64_t line = 0; line < copies * shape.lines && with_values; ++line) {
      T* const values = reinterpret_cast<T*>(storage.data()) + line / shape.lines * stride +
                        line % shape.lines * ld;
      for (std::int64_t i = 0; i < shape.length; ++i) {
        const auto digit = [&] { return static_cast<double>(1 + random() % 7); };
        if (is_inside(triangle, line, i))
          values[i] = rounded<T>({digit() + (kIsComplex<T> ? 7 : 0), kIsComplex<T> ? digit() : 0});
      }
    }
  });
  return {storage.data(), ld, copies > 1 ? stride : 0, Major::k, type};
}

int transpose_if(bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; }

}  // namespace

void store_plainly(const Problem& p, const Sums& sum_at) {
  with_type(p.c.type, [&]<class Out>(Out /*type*/) {
    for (std::int64_t line = 0; line < p.batch * p.m; ++line) {
      const auto [batch, i] = std::div(line, p.m);
      for (std::int64_t j = 0; j < p.n; ++j) {
        if (!is_inside(p.triangle, i, j)) continue;
        Out& c = static_cast<Out*>(p.c.data)[p.c.offset(batch, i, j)];
        c = rounded<Out>(exactly(p.alpha) * exactly(sum_at(batch, i, j)) +
                         (p.beta == 0 ? 0 : exactly(p.beta) * exactly(widen(c))));
      }
    }
  });
}

void multiply_plainly(const Problem& problem) {
  with_type(problem.a.type, [&]<class In>(In /*type*/) { multiply_as<In>(problem); });
}

ExactProduct::ExactProduct(const Recipe& r) {
  Problem& p = problem_;
  p = {.m = r.m,
       .n = r.n,
       .k = r.k,
       .batch = r.batch,
       .alpha = r.alpha,
       .beta = r.beta,
       .triangle = r.triangle};
  p.a = fill(storage_[kA], r.input, r.batch, footprint_of(r.a, r.m, r.k), r.gap, r.alpha != 0);
  p.b = fill(storage_[kB], r.input, r.shared_b ? 1 : r.batch, footprint_of(r.b, r.n, r.k), r.gap,
             r.alpha != 0);
  p.a.major = r.a;
  p.b.major = r.b;
  if (r.triangle != Triangle::none || r.b_is_a) p.b = p.a;
  const Operand c = fill(original_, r.output, r.batch, {r.m, r.n}, r.gap, r.beta != 0, r.triangle);
  expected_ = storage_[kC] = original_;
  p.c = {expected_.data(), c.ld, c.batch_stride, r.output};
  multiply_plainly(problem_);
  p.c.data = storage_[kC].data();
}

ExactProduct::~ExactProduct() {
  for (const std::vector<std::byte>& matrix : storage_) {
    if (forget_) forget_(matrix.data());
  }
}

void ExactProduct::restore() { std::ranges::copy(original_, storage_[kC].begin()); }

fastgemm_status ExactProduct::call(fastgemm_device device) const {
  const Problem& p = problem_;
  const int transa = transpose_if(p.a.major == Major::mn);
  const auto alpha = p.alpha.as<float>();
  const auto beta = p.beta.as<float>();
  const auto syrk = [&]<class T>(auto* routine, T /*type*/) {
    routine(CblasRowMajor, p.triangle == Triangle::upper ? CblasUpper : CblasLower,
            static_cast<CBLAS_TRANSPOSE>(transa), static_cast<int>(p.n), static_cast<int>(p.k),
            alpha, static_cast<const T*>(p.a.data), static_cast<int>(p.a.ld), beta,
            static_cast<T*>(p.c.data), static_cast<int>(p.c.ld));
    return fastgemm_last_status();
  };
  if (p.triangle != Triangle::none)
    return p.a.type == Element::f64 ? syrk(cblas_dsyrk, double{}) : syrk(cblas_ssyrk, float{});
  fastgemm_options options{};
  options.size = sizeof options;
  options.device = device;
  return fastgemm_gemm(static_cast<int>(p.a.type), static_cast<int>(p.c.type), FASTGEMM_ROW_MAJOR,
                       transa, transpose_if(p.b.major == Major::k), p.m, p.n, p.k, alpha, p.a.data,
                       p.a.ld, p.a.batch_stride, p.b.data, p.b.ld, p.b.batch_stride, beta, p.c.data,
                       p.c.ld, p.c.batch_stride, p.batch, &options);
}

}  // namespace fastgemm::testing
