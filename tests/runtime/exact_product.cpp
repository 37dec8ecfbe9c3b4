#include "runtime/exact_product.h"

#include <fastgemm/cblas.h>

#include <algorithm>
#include <random>

namespace fastgemm::testing {
namespace {

bool in_triangle(Triangle triangle, std::int64_t row, std::int64_t col) {
  return triangle == Triangle::none || (triangle == Triangle::lower ? col <= row : col >= row);
}

template <class In, class Out>
void multiply_as(const Problem& problem) {
  const Problem& p = problem;
  const auto* const a = static_cast<const In*>(p.a.data);
  const auto* const b = static_cast<const In*>(p.b.data);
  for (std::int64_t batch = 0; batch < p.batch; ++batch) {
    for (std::int64_t i = 0; i < p.m; ++i) {
      for (std::int64_t j = 0; j < p.n; ++j) {
        if (!in_triangle(problem.triangle, i, j)) continue;
        float sum = 0;
        for (std::int64_t l = 0; l < p.k && p.alpha != 0; ++l) {
          sum += widen(a[p.a.offset(batch, i, l)]) * widen(b[p.b.offset(batch, j, l)]);
        }
        Out& c = static_cast<Out*>(p.c.data)[p.c.offset(batch, i, j)];
        c = narrow<Out>(p.alpha * sum + (p.beta == 0 ? 0 : p.beta * widen(c)));
      }
    }
  }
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
        if (in_triangle(triangle, line, i)) values[i] = narrow<T>(float(1 + random() % 7));
      }
    }
  });
  return {storage.data(), ld, copies > 1 ? stride : 0, Major::k, type};
}

int transpose_if(bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; }

}  // namespace

void multiply_plainly(const Problem& problem) {
  with_type(problem.a.type, [&]<class In>(In /*type*/) {
    problem.c.type == Element::f32 ? multiply_as<In, float>(problem) : multiply_as<In, In>(problem);
  });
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
  if (r.triangle != Triangle::none) p.b = p.a;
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
  if (problem_.triangle != Triangle::none) {
    cblas_ssyrk(CblasRowMajor, problem_.triangle == Triangle::upper ? CblasUpper : CblasLower,
                static_cast<CBLAS_TRANSPOSE>(transa), static_cast<int>(p.n), static_cast<int>(p.k),
                p.alpha, static_cast<const float*>(p.a.data), static_cast<int>(p.a.ld), p.beta,
                static_cast<float*>(p.c.data), static_cast<int>(p.c.ld));
    return fastgemm_last_status();
  }
  fastgemm_options options{};
  options.size = sizeof options;
  options.device = device;
  return fastgemm_gemm(static_cast<int>(p.a.type), static_cast<int>(p.c.type), FASTGEMM_ROW_MAJOR,
                       transa, transpose_if(p.b.major == Major::k), p.m, p.n, p.k, p.alpha,
                       p.a.data, p.a.ld, p.a.batch_stride, p.b.data, p.b.ld, p.b.batch_stride,
                       p.beta, p.c.data, p.c.ld, p.c.batch_stride, p.batch, &options);
}

}  // namespace fastgemm::testing
