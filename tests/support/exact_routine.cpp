#include "support/exact_routine.h"

#include <cstring>
#include <functional>

#include "core/unaligned.h"
#include "tools/native_routine.h"

namespace fastgemm::testing {
namespace {

using Number = std::complex<double>;
using ValueAt = std::function<Number(std::int64_t row, std::int64_t col)>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr Number kUnread{kNan, kNan};

struct Dense {
  Dense(std::int64_t height, std::int64_t width, const ValueAt& value_at)
      : rows(height), cols(width) {
    for (std::int64_t i = 0; i < rows * cols; ++i) values.push_back(value_at(i / cols, i % cols));
  }

  Number operator()(std::int64_t row, std::int64_t col) const {
    return values[static_cast<std::size_t>(row * cols + col)];
  }

  Dense op(int trans) const {
    if (trans == FASTGEMM_NO_TRANS) return *this;
    return {cols, rows, [&](std::int64_t i, std::int64_t j) {
              return trans == kConjTrans ? std::conj((*this)(j, i)) : (*this)(j, i);
            }};
  }

  Dense operator*(const Dense& other) const {
    const Dense columns = other.op(FASTGEMM_TRANS);
    return {rows, other.cols, [&](std::int64_t i, std::int64_t j) {
              const Number* const x = values.data() + i * cols;
              const Number* const y = columns.values.data() + j * cols;
              double re = 0;
              double im = 0;
              for (std::int64_t l = 0; l < cols; ++l) {
                re += x[l].real() * y[l].real() - x[l].imag() * y[l].imag();
                im += x[l].real() * y[l].imag() + x[l].imag() * y[l].real();
              }
              return Number(re, im);
            }};
  }

  std::int64_t rows;
  std::int64_t cols;
  std::vector<Number> values;
};

// `ld` comes in as the gap, and goes out as the leading dimension.
std::vector<std::byte> stored(const Call& call, std::int64_t rows, std::int64_t cols,
                              std::int64_t& ld, const ValueAt& value_at) {
  const bool by_rows = call.layout == FASTGEMM_ROW_MAJOR;
  ld += std::max<std::int64_t>(by_rows ? cols : rows, 1);
  const auto type = static_cast<Element>(call.input);
  std::vector<std::byte> bytes(
      static_cast<std::size_t>(std::max<std::int64_t>(by_rows ? rows : cols, 1) * ld *
                               size_of(type)),
      std::byte{0xff});
  with_type(type, [&]<class T>(T /*type*/) {
    for (std::int64_t i = 0; i < rows * cols; ++i) {
      const auto [row, col] = std::div(i, cols);
      const Number value = value_at(row, col);
      store_element(bytes.data(), by_rows ? row * ld + col : col * ld + row,
                    narrow<T>(Scalar(value.real(), value.imag()).as<SumOf<T>>()));
    }
  });
  return bytes;
}

}  // namespace

std::vector<Routine> other_routines() {
  std::vector<Routine> routines(kRoutines.begin(), kRoutines.end());
  std::erase_if(routines, [](const Routine& each) { return each.signature == Signature::GEMM; });
  return routines;
}

Call random_call(std::mt19937& random, const Routine& routine, std::int64_t least,
                 std::int64_t most) {
  const auto below = [&](std::int64_t count) {
    return static_cast<int>(random() % static_cast<std::uint64_t>(count));
  };
  const Signature signature = routine.signature;
  const bool has_parts = is_complex(static_cast<Element>(routine.input));
  const auto scalar = [&](bool is_real) {
    const std::array<Scalar, 6> scalars{1, -1, 2, 0.5, Scalar(0, 2), Scalar(1, -1)};
    return scalars[static_cast<std::size_t>(below(has_parts && !is_real ? 6 : 4))];
  };
  const auto size = [&] { return least + below(most - least + 1); };
  const auto gap = [&] { return below(2) * below(6); };
  Call call{.routine = routine.c_name(),
            .signature = signature,
            .input = routine.input,
            .output = routine.input,
            .layout = FASTGEMM_ROW_MAJOR + below(2),
            .transa = FASTGEMM_NO_TRANS + below(3),
            .transb = FASTGEMM_NO_TRANS + below(3),
            .m = size(),
            .n = size(),
            .k = size(),
            .alpha = scalar(signature == Signature::HERK),
            .lda = gap(),
            .ldb = gap(),
            .beta = below(3) == 0 ? 0 : scalar(is_hermitian(signature) && !has_side(signature)),
            .ldc = gap(),
            .side = FASTGEMM_LEFT + below(2),
            .uplo = FASTGEMM_UPPER + below(2),
            .diag = FASTGEMM_NON_UNIT + below(2)};
  if (has_one_trans(signature) && has_parts && call.transa != FASTGEMM_NO_TRANS)
    call.transa = is_hermitian(signature) ? kConjTrans : FASTGEMM_TRANS;
  if (has_side(signature)) call.transb = FASTGEMM_NO_TRANS;
  if (has_side(signature) && !has_diag(signature)) call.transa = FASTGEMM_NO_TRANS;
  return call;
}

ExactRoutine::ExactRoutine(const Call& given) : call_(given) {
  Call& call = call_;
  const Signature signature = call.signature;
  const bool has_parts = is_complex(static_cast<Element>(call.input));
  const bool conjugates = is_hermitian(signature) || call.has_real_diagonal;
  const bool is_left = call.side == FASTGEMM_LEFT;
  const Number alpha(call.alpha.re, call.alpha.im);
  const Number beta(call.beta.re, call.beta.im);
  std::minstd_rand random(static_cast<unsigned>(call.m * 1000 + call.n));
  const auto digit = [&] { return static_cast<double>(random() % 7) - 3; };
  const auto drawn = [&](std::int64_t rows, std::int64_t cols) {
    return Dense(rows, cols, [&](auto, auto) { return Number{digit(), has_parts ? digit() : 0}; });
  };
  const auto in_triangle = [&](std::int64_t i, std::int64_t j) {
    return call.uplo == FASTGEMM_LOWER ? j <= i : j >= i;
  };
  const auto store_input = [&](Matrix matrix, const Dense& values, std::int64_t& ld) {
    storage_[matrix] = stored(call, values.rows, values.cols, ld, [&](auto i, auto j) {
      return alpha == 0.0 ? kUnread : values(i, j);
    });
  };
  const auto store_c = [&](const ValueAt& before, const ValueAt& after) {
    std::int64_t gap = call.ldc;
    expected_ = stored(call, call.m, call.n, gap, after);
    storage_[kC] = original_ = stored(call, call.m, call.n, call.ldc, before);
  };
  if (!has_side(signature)) call.m = call.n;
  const Dense old = drawn(call.m, call.n);

  if (!has_side(signature)) {
    const int transposed = conjugates ? kConjTrans : FASTGEMM_TRANS;
    const bool is_gemmt = signature == Signature::GEMMT;
    const auto input = [&](bool is_tall) {
      return is_tall ? drawn(call.n, call.k) : drawn(call.k, call.n);
    };
    const Dense a = input(!transposes(call.transa));
    const Dense b = has_no_b(signature)
                        ? a
                        : input(is_gemmt ? transposes(call.transb) : !transposes(call.transa));
    store_input(kA, a, call.lda);
    store_input(kB, b, call.ldb);
    const Dense sums =
        a.op(call.transa) * (is_gemmt ? b.op(call.transb) : b.op(call.transa).op(transposed));
    const bool is_doubled = has_one_trans(signature) && !has_no_b(signature);
    const bool is_left_alone = (alpha == 0.0 || call.k == 0) && beta == 1.0;
    const auto before = [&](std::int64_t i, std::int64_t j) {
      if (!in_triangle(i, j) || beta == 0.0) return kUnread;
      return conjugates && i == j ? Number(old(i, j).real(), kNan) : old(i, j);
    };
    store_c(before, [&](std::int64_t i, std::int64_t j) {
      if (!in_triangle(i, j) || is_left_alone) return before(i, j);
      Number value = alpha * sums(i, j) + beta * old(i, j);
      if (is_doubled) value += conjugates ? std::conj(alpha * sums(j, i)) : alpha * sums(j, i);
      return conjugates && i == j ? value.real() : value;
    });
    return;
  }

  call.k = is_left ? call.m : call.n;
  const bool is_unit = has_diag(signature) && call.diag == FASTGEMM_UNIT;
  const Dense half = drawn(call.k, call.k);
  const Dense square(call.k, call.k, [&](std::int64_t i, std::int64_t j) -> Number {
    // A division by any of these is exact.
    const std::array<Number, 6> pivots{1, -1, 2, 4, Number(0, 2), Number(1, 1)};
    if (i == j) return is_unit ? 1 : pivots[random() % (has_parts && !conjugates ? 6 : 4)];
    if (in_triangle(i, j)) return half(i, j);
    if (has_diag(signature)) return 0;
    return conjugates ? std::conj(half(j, i)) : half(j, i);
  });
  storage_[kA] = stored(call, call.k, call.k, call.lda, [&](std::int64_t i, std::int64_t j) {
    if (!in_triangle(i, j) || (is_unit && i == j) || alpha == 0.0) return kUnread;
    return conjugates && i == j ? Number(square(i, j).real(), kNan) : square(i, j);
  });
  const Dense b = drawn(call.m, call.n);
  store_input(kB, b, call.ldb);
  const Dense sums = is_left ? square.op(call.transa) * b : b * square.op(call.transa);
  if (signature == Signature::TRSM) {
    store_c([&](auto i, auto j) { return alpha == 0.0 ? kUnread : sums(i, j) / alpha; },
            [&](auto i, auto j) { return alpha == 0.0 ? 0 : b(i, j); });
  } else if (signature == Signature::TRMM) {
    store_c([&](auto i, auto j) { return alpha == 0.0 ? kUnread : b(i, j); },
            [&](auto i, auto j) { return alpha * sums(i, j); });
  } else {
    store_c([&](auto i, auto j) { return beta == 0.0 ? kUnread : old(i, j); },
            [&](auto i, auto j) { return alpha * sums(i, j) + beta * old(i, j); });
  }
}

Call ExactRoutine::call_on(const void* a, const void* b, void* c) const {
  Call call = call_;
  call.a = a;
  call.b = b;
  call.c = c;
  return call;
}

fastgemm_status ExactRoutine::run(fastgemm_device device) {
  fastgemm_options options{};
  options.size = sizeof options;
  options.device = device;
  return call_native_routine(call(), options);
}

bool ExactRoutine::is_right() const {
  const Element part = part_of(static_cast<Element>(call_.input));
  for (std::size_t at = 0; at < expected_.size(); at += static_cast<std::size_t>(size_of(part))) {
    const double found = load_scalar(&storage_[kC][at], part).re;
    const double wanted = load_scalar(&expected_[at], part).re;
    if (found != wanted && !(std::isnan(found) && std::isnan(wanted))) return false;
  }
  return true;
}

std::string ExactRoutine::description() const {
  std::string text = call_.routine;
  for (const std::int64_t number : std::initializer_list<std::int64_t>{
           call_.layout, call_.side, call_.uplo, call_.transa, call_.transb, call_.diag, call_.m,
           call_.n, call_.k, call_.lda, call_.ldb, call_.ldc})
    text += " " + std::to_string(number);
  for (const double part : {call_.alpha.re, call_.alpha.im, call_.beta.re, call_.beta.im})
    text += " " + std::to_string(part);
  return text;
}

}  // namespace fastgemm::testing
