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

void check_choice(const char* name, int value, int first, const char* choices, Argument argument) {
  if (value != first && value != first + 1)
    reject(name, value, std::string("it must be ") + choices, argument);
}

// What a routine has beyond a product. It also gives the factors the names that its caller knows.
[[gnu::noinline]] void check_routine(const Call& call, Factor& left, Factor& right) {
  const Signature signature = call.signature;
  const auto type = static_cast<Element>(call.input);
  if (type != sum_of(type))
    reject("type", call.input, "it must be FASTGEMM_F32, _F64, _C32 or _C64");
  if (has_side(signature))
    check_choice("side", call.side, FASTGEMM_LEFT, "141 (left) or 142 (right)", Argument::side);
  check_choice("uplo", call.uplo, FASTGEMM_UPPER, "121 (upper) or 122 (lower)", Argument::uplo);
  if (has_one_trans(signature) && is_complex(type) && call.transa != FASTGEMM_NO_TRANS) {
    if (is_hermitian(signature) ? call.transa != kConjTrans : call.transa != FASTGEMM_TRANS) {
      reject("trans", call.transa,
             is_hermitian(signature) ? "it must be 111 (as is) or 113 (conjugate transposed)"
                                     : "it must be 111 (as is) or 112 (transposed)",
             Argument::transa);
    }
  }
  if (has_diag(signature))
    check_choice("diag", call.diag, FASTGEMM_NON_UNIT, "131 (non-unit) or 132 (unit)",
                 Argument::diag);

  if (!has_side(signature)) left.size_argument = Argument::n;
  if (has_no_b(signature)) right.arguments = &kA;
  if (has_side(signature) && call.side == FASTGEMM_RIGHT)
    std::swap(left.arguments, right.arguments);
}

[[gnu::noinline]] void add_structure(const Call& call, Problem& problem) {
  const Signature signature = call.signature;
  const bool by_rows = call.layout == FASTGEMM_ROW_MAJOR;
  const Triangle uplo = call.uplo == FASTGEMM_LOWER ? Triangle::lower : Triangle::upper;
  Structure& structure = problem.structure;
  // A Problem sees a column-major C as its transpose.
  if (!has_side(signature)) problem.triangle = by_rows ? uplo : flipped(uplo);
  if (!problem.changes_c() || (has_side(signature) && !problem.reads_inputs())) return;

  structure.is_hermitian =
      (is_hermitian(signature) || call.has_real_diagonal) && is_complex(problem.c.type);
  if (has_side(signature)) {
    const bool is_left = call.side == FASTGEMM_LEFT;
    structure.operation = signature == Signature::TRSM ? Operation::solve : Operation::triangular;
    if (!has_diag(signature)) structure.operation = Operation::symmetric;
    structure.is_b = is_left != by_rows;
    // The rows of an operand are the left factor's rows, or the right factor's columns.
    structure.stored =
        is_left != transposes(is_left ? call.transa : call.transb) ? uplo : flipped(uplo);
    structure.has_unit_diagonal = has_diag(signature) && call.diag == FASTGEMM_UNIT;
  } else if (has_one_trans(signature) && !has_no_b(signature) && problem.reads_inputs()) {
    structure.operation = Operation::rank_2k;
  }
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
                "on the GPU");
  }
}

}  // namespace

void as_product(Call& call) {
  const Signature signature = call.signature;
  if (signature != Signature::GEMM && !has_side(signature)) call.m = call.n;
  if (has_no_b(signature)) {
    call.b = call.a;
    call.ldb = call.lda;
  }
  if (has_one_trans(signature)) {
    const int transposed = is_hermitian(signature) ? kConjTrans : FASTGEMM_TRANS;
    call.transb = transposes(call.transa) ? FASTGEMM_NO_TRANS : transposed;
  }
  if (!has_side(signature)) return;
  if (has_diag(signature) && call.c == nullptr) {
    call.c = const_cast<void*>(call.b);
    call.ldc = call.ldb;
  }
  call.k = call.side == FASTGEMM_RIGHT ? call.n : call.m;
  if (call.side != FASTGEMM_RIGHT) return;
  std::swap(call.a, call.b);
  std::swap(call.lda, call.ldb);
  std::swap(call.transa, call.transb);
}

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
  if (call.signature != Signature::GEMM) check_routine(call, left, right);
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
            call.has_pointers}};
  if (call.signature != Signature::GEMM) add_structure(call, problem);

  const Footprint of_left = footprint_of(problem.b.major, problem.n, problem.k);
  const Footprint of_right = footprint_of(problem.a.major, problem.m, problem.k);
  const Footprint of_result{problem.m, problem.n};
  const bool right_is_first = call.signature > Signature::GEMMT && right.arguments == &kA;
  if (right_is_first) check_ld(*right.arguments, problem.a, of_right);
  check_ld(*left.arguments, problem.b, of_left);
  check_ld(*right.arguments, problem.a, of_right);
  const MatrixArguments& result =
      call.fusion != nullptr ? kD : (has_diag(call.signature) ? kB : kC);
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
