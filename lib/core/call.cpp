#include "core/call.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/error.h"

namespace fastgemm {
namespace {

// The arguments that describe one matrix, for messages and for BLAS's error numbers.
struct MatrixArguments {
  const char* name;
  Argument data;
  Argument ld;
  Argument trans = Argument::other;
};
constexpr MatrixArguments kA{"a", Argument::a, Argument::lda, Argument::transa};
constexpr MatrixArguments kB{"b", Argument::b, Argument::ldb, Argument::transb};
constexpr MatrixArguments kC{"c", Argument::c, Argument::ldc};
constexpr MatrixArguments kD{"d", Argument::c, Argument::ldc};
constexpr MatrixArguments kBias{"bias", Argument::other, Argument::other};

// A or B, with the size that it shares with C.
struct Factor {
  const MatrixArguments* arguments;
  Argument size_argument;
  int trans;
  std::int64_t size;
  const void* data;
  std::int64_t ld;
  std::int64_t stride;
};

[[noreturn, gnu::noinline]] void reject(const std::string& name, std::int64_t value,
                                        const std::string& rule,
                                        Argument argument = Argument::other) {
  throw ArgumentError(name + " = " + std::to_string(value) + ", but " + rule, argument);
}

void check_types(const Call& call) {
  if (call.input < 0 || call.input >= std::ssize(kElements)) {
    reject("input", call.input, "it must be FASTGEMM_F32, _F16, _BF16, _F64, _C32 or _C64");
  }
  if (call.output != call.input &&
      call.output != static_cast<int>(sum_of(static_cast<Element>(call.input)))) {
    reject("output", call.output,
           "it must be the input's type, or FASTGEMM_F32 for a 16-bit input");
  }
}

void check_transpose(const Factor& factor) {
  if (factor.trans >= FASTGEMM_NO_TRANS && factor.trans <= kConjNoTrans) return;
  reject(std::string("trans") + factor.arguments->name, factor.trans,
         "it must be 111 (as is) or 112 (transposed)", factor.arguments->trans);
}

void check_size(const Call& call, const char* name, std::int64_t size, Argument argument) {
  if (size < 0 || (size > kMaxSize && !call.any_size)) {
    reject(
        name, size,
        call.any_size ? "it must be 0 or more" : "it must be from 0 to " + std::to_string(kMaxSize),
        argument);
  }
}

template <class Matrix>
void check_ld(const MatrixArguments& arguments, const Matrix& matrix, const Footprint& footprint) {
  const std::int64_t least_ld = std::max<std::int64_t>(footprint.length, 1);
  if (matrix.ld < least_ld) {
    reject(std::string("ld") + arguments.name, matrix.ld,
           "it must be at least " + std::to_string(least_ld), arguments.ld);
  }
}

// For a matrix that the call will really touch.
template <class Matrix>
void check_storage(const MatrixArguments& arguments, const Matrix& matrix,
                   const Footprint& footprint, std::int64_t batch) {
  if (matrix.data == nullptr) {
    throw ArgumentError(std::string(arguments.name) + " = NULL, but the call needs this matrix",
                        arguments.data);
  }
  // No machine maps this much, and below it no offset in bytes can overflow.
  constexpr std::int64_t kMaxSpan = std::int64_t{1} << 56;
  const auto too_far = [](std::int64_t count, std::int64_t step) {
    std::int64_t span = 0;
    return __builtin_mul_overflow(count, step, &span) || span > kMaxSpan;
  };
  if (too_far(footprint.lines, matrix.ld)) {
    reject(std::string("ld") + arguments.name, matrix.ld,
           std::to_string(footprint.lines) + " such lines overflow the address space",
           arguments.ld);
  }
  if (matrix.batch_stride < 0 || too_far(batch, matrix.batch_stride)) {
    reject(std::string("stride_") + arguments.name, matrix.batch_stride,
           "it must be 0 or more and keep the batch within the address space");
  }
}

// The results of a batch may follow one another, or be interleaved line by line.
void check_results_disjoint(const Problem& problem, const MatrixArguments& arguments) {
  const Output& c = problem.c;
  const bool consecutive = c.batch_stride >= (problem.m - 1) * c.ld + problem.n;
  const bool interleaved =
      c.batch_stride >= problem.n &&
      (problem.m == 1 || (problem.batch - 1) * c.batch_stride + problem.n <= c.ld);
  if (problem.batch > 1 && !c.has_pointers && !consecutive && !interleaved) {
    reject(std::string("stride_") + arguments.name, c.batch_stride,
           "the results of a batch must not overlap");
  }
}

// A Problem sees a column-major C as its transpose.
Triangle row_major_triangle(const Call& call) {
  if (call.layout == FASTGEMM_ROW_MAJOR || call.triangle == Triangle::none) return call.triangle;
  return call.triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

[[gnu::noinline]] void add_fusion(const Call& call, Problem& problem) {
  const CallFusion& given = *call.fusion;
  if (given.activation < FASTGEMM_NO_ACTIVATION || given.activation > FASTGEMM_GELU) {
    reject("activation", given.activation,
           "it must be FASTGEMM_NO_ACTIVATION, FASTGEMM_RELU or FASTGEMM_GELU");
  }
  if (given.bias_axis != FASTGEMM_BIAS_PER_COLUMN && given.bias_axis != FASTGEMM_BIAS_PER_ROW) {
    reject("bias_axis", given.bias_axis,
           "it must be FASTGEMM_BIAS_PER_COLUMN or FASTGEMM_BIAS_PER_ROW");
  }
  Fusion& fusion = problem.fusion;
  fusion.activation = static_cast<Activation>(given.activation);
  fusion.scalar_type = given.scalar_type;
  fusion.beta = given.beta;
  if (given.alpha != nullptr) problem.alpha = 1;
  if (given.beta != nullptr) problem.beta = 1;
  if (problem.k != 0) fusion.alpha = given.alpha;

  const Output& c = problem.c;
  const std::int64_t stride = call.batch > 1 && !call.has_pointers ? given.stride_addend : 0;
  const bool is_in_place =
      given.addend == c.data && given.ld_addend == c.ld && stride == c.batch_stride;
  if (given.addend != nullptr && problem.beta != 0 && !is_in_place) {
    fusion.addend = {const_cast<void*>(given.addend), given.ld_addend, stride, c.type,
                     c.has_pointers};
    check_ld(kC, fusion.addend, {problem.m, problem.n});
    check_storage(kC, fusion.addend, {problem.m, problem.n}, problem.batch);
    if (given.addend == c.data) throw ArgumentError("c is d, but has another ld or stride");
  }
  if (given.bias != nullptr) {
    const bool per_column =
        (given.bias_axis == FASTGEMM_BIAS_PER_COLUMN) == (call.layout == FASTGEMM_ROW_MAJOR);
    fusion.bias = {given.bias, 0, call.batch > 1 ? given.stride_bias : 0,
                   per_column ? Major::k : Major::mn, c.type};
    check_storage(kBias, fusion.bias, {}, problem.batch);
  }
  const bool is_fusable =
      sum_of(c.type) == Element::f32 ||
      (c.type == Element::f64 && given.may_be_declined && fusion.activation != Activation::gelu);
  if (fusion.any() && !is_fusable) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                "double and complex products have no bias, activation, C apart from D or scalars "
                "on the card");
  }
}

}  // namespace

CallShape shape_of(const Call& call) {
  return {transposes(call.transa) ? 'T' : 'N',
          transposes(call.transb) ? 'T' : 'N',
          call.m,
          call.n,
          call.k,
          call.batch};
}

// Flattened, since this is most of what a tiny call costs.
[[gnu::flatten]] Problem describe(const Call& call) {
  check_types(call);
  if (call.layout != FASTGEMM_ROW_MAJOR && call.layout != FASTGEMM_COL_MAJOR) {
    reject("layout", call.layout, "it must be 101 (row-major) or 102 (column-major)");
  }

  // `left` and `right` are the factors of the equivalent Fortran call, whose order of checks
  // counts.
  Factor left{&kA, Argument::m, call.transa, call.m, call.a, call.lda, call.stride_a};
  Factor right{&kB, Argument::n, call.transb, call.n, call.b, call.ldb, call.stride_b};
  if (call.triangle != Triangle::none) {  // its caller knows only A and n
    left.size_argument = Argument::n;
    right.arguments = &kA;
  }
  if (call.layout == FASTGEMM_ROW_MAJOR) std::swap(left, right);

  check_transpose(left);
  check_transpose(right);
  for (const Factor* factor : {&left, &right}) {
    check_size(call, factor->size_argument == Argument::m ? "m" : "n", factor->size,
               factor->size_argument);
  }
  check_size(call, "k", call.k, Argument::k);
  check_size(call, "batch", call.batch, Argument::other);

  const auto stride = [&](std::int64_t given) {
    return call.batch > 1 && !call.has_pointers ? given : 0;
  };
  const auto input = static_cast<Element>(call.input);
  Problem problem{
      .m = right.size,
      .n = left.size,
      .k = call.k,
      .batch = call.batch,
      .alpha = call.alpha,
      .beta = call.beta,
      .a = {right.data, right.ld, stride(right.stride),
            transposes(right.trans) ? Major::mn : Major::k, input, call.has_pointers,
            right.trans >= kConjTrans && is_complex(input)},
      .b = {left.data, left.ld, stride(left.stride), transposes(left.trans) ? Major::k : Major::mn,
            input, call.has_pointers, left.trans >= kConjTrans && is_complex(input)},
      .c = {call.c, call.ldc, stride(call.stride_c), static_cast<Element>(call.output),
            call.has_pointers},
      .triangle = row_major_triangle(call)};

  const Footprint of_left = footprint_of(problem.b.major, problem.n, problem.k);
  const Footprint of_right = footprint_of(problem.a.major, problem.m, problem.k);
  const Footprint of_result{problem.m, problem.n};
  check_ld(*left.arguments, problem.b, of_left);
  check_ld(*right.arguments, problem.a, of_right);
  const MatrixArguments& result = call.fusion != nullptr ? kD : kC;
  check_ld(result, problem.c, of_result);
  if (call.fusion != nullptr) add_fusion(call, problem);
  if (problem.reads_inputs()) {
    check_storage(*left.arguments, problem.b, of_left, problem.batch);
    check_storage(*right.arguments, problem.a, of_right, problem.batch);
  }
  if (problem.changes_c()) {
    check_storage(result, problem.c, of_result, problem.batch);
    check_results_disjoint(problem, result);
  }
  return problem;
}

}  // namespace fastgemm
