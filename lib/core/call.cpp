#include "core/call.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/error.h"

namespace fastgemm {
namespace {

// One input with the size it shares with C, under the names the caller knows them by.
struct Side {
  const char* matrix_name;
  const char* size_name;
  int trans;
  std::int64_t size;
  const void* data;
  std::int64_t ld;
  std::int64_t stride;
};

// Places in the Fortran routine's list of arguments.
struct SidePositions {
  int trans, size, data, ld;
};
struct Positions {
  SidePositions left, right;
  int k, c, ldc;
};
constexpr Positions kGemmPositions{{1, 3, 7, 8}, {2, 4, 9, 10}, 5, 12, 13};
constexpr Positions kSyrkPositions{{2, 3, 6, 7}, {2, 3, 6, 7}, 4, 9, 10};
constexpr int kPositionOfUplo = 1;

[[noreturn, gnu::noinline]] void reject(const std::string& name, std::int64_t value,
                                        const std::string& rule, int position = 0) {
  throw ArgumentError(name + " = " + std::to_string(value) + ", but " + rule, position);
}

[[noreturn, gnu::noinline]] void reject_letter(const std::string& name, int letter,
                                               const std::string& rule, int position) {
  if (letter < ' ' || letter > '~') reject(name, letter, rule, position);
  throw ArgumentError(name + " = '" + static_cast<char>(letter) + "', but " + rule, position);
}

int from_letter(int letter) {
  switch (letter) {
    case 'N':
    case 'n':
      return FASTGEMM_NO_TRANS;
    case 'T':
    case 't':
      return FASTGEMM_TRANS;
    case 'C':
    case 'c':
      return kConjTrans;
    case 'R':
    case 'r':
      return kConjNoTrans;
    default:
      return 0;
  }
}

void check_transpose(const Call& call, const Side& side, int position) {
  const int trans = call.letters ? from_letter(side.trans) : side.trans;
  if (trans >= FASTGEMM_NO_TRANS && trans <= kConjNoTrans) return;
  const std::string name = std::string("trans") + side.matrix_name;
  if (!call.letters) reject(name, trans, "it must be 111 (as is) or 112 (transposed)", position);
  reject_letter(name, side.trans, "it must be 'N', 'T' or 'C'", position);
}

bool names_upper(const Call& call) {
  const int uplo = *call.uplo;
  if (!call.letters) {
    if (uplo == kUpper || uplo == kLower) return uplo == kUpper;
    reject("uplo", uplo, "it must be 121 (upper) or 122 (lower)", kPositionOfUplo);
  }
  if (uplo == 'U' || uplo == 'u') return true;
  if (uplo == 'L' || uplo == 'l') return false;
  reject_letter("uplo", uplo, "it must be 'U' or 'L'", kPositionOfUplo);
}

void check_layout(const Call& call) {
  if (call.layout != FASTGEMM_ROW_MAJOR && call.layout != FASTGEMM_COL_MAJOR) {
    reject("layout", call.layout, "it must be 101 (row-major) or 102 (column-major)");
  }
}

void check_size(const Call& call, const char* name, std::int64_t size, int position) {
  if (size < 0 || (size > kMaxSize && !call.any_size)) {
    reject(
        name, size,
        call.any_size ? "it must be 0 or more" : "it must be from 0 to " + std::to_string(kMaxSize),
        position);
  }
}

void check_types(const Call& call) {
  if (call.input < FASTGEMM_F32 || call.input > FASTGEMM_BF16) {
    reject("input", call.input, "it must be FASTGEMM_F32, FASTGEMM_F16 or FASTGEMM_BF16");
  }
  if (call.output != call.input && call.output != FASTGEMM_F32) {
    reject("output", call.output, "it must be the input's type or FASTGEMM_F32");
  }
}

void check_ld(const char* matrix, std::int64_t ld, const Footprint& footprint, int position) {
  const std::int64_t least_ld = std::max<std::int64_t>(footprint.length, 1);
  if (ld < least_ld) {
    reject(std::string("ld") + matrix, ld, "it must be at least " + std::to_string(least_ld),
           position);
  }
}

struct Storage {
  const char* name;
  const void* data;
  Element type;
  Footprint footprint;
  std::int64_t ld;
  std::int64_t stride;
  int data_position;
  int ld_position;
};

// For a matrix that the call will really touch.
void check_storage(const Storage& matrix, std::int64_t batch) {
  if (matrix.data == nullptr) {
    throw ArgumentError(std::string(matrix.name) + " = NULL, but the call needs this matrix",
                        matrix.data_position);
  }
  if ((reinterpret_cast<std::uintptr_t>(matrix.data) & (size_of(matrix.type) - 1)) != 0) {
    throw ArgumentError(std::string(matrix.name) + " is not aligned to its " +
                            std::to_string(size_of(matrix.type)) + "-byte elements",
                        matrix.data_position);
  }
  // No machine maps this much, and below it no offset in bytes can overflow.
  constexpr std::int64_t kMaxSpan = std::int64_t{1} << 56;
  const auto too_far = [](std::int64_t count, std::int64_t step) {
    std::int64_t span = 0;
    return __builtin_mul_overflow(count, step, &span) || span > kMaxSpan;
  };
  if (too_far(matrix.footprint.lines, matrix.ld)) {
    reject(std::string("ld") + matrix.name, matrix.ld,
           std::to_string(matrix.footprint.lines) + " such lines overflow the address space",
           matrix.ld_position);
  }
  if (matrix.stride < 0 || too_far(batch, matrix.stride)) {
    reject(std::string("stride_") + matrix.name, matrix.stride,
           "it must be 0 or more and keep the batch within the address space");
  }
}

// The results of a batch may follow one another, or be interleaved line by line.
void check_results_disjoint(const Problem& problem) {
  const Output& c = problem.c;
  const bool consecutive = c.batch_stride >= (problem.m - 1) * c.ld + problem.n;
  const bool interleaved =
      c.batch_stride >= problem.n &&
      (problem.m == 1 || (problem.batch - 1) * c.batch_stride + problem.n <= c.ld);
  if (problem.batch > 1 && !consecutive && !interleaved) {
    reject("stride_c", c.batch_stride, "the results of a batch must not overlap");
  }
}

}  // namespace

bool transposes(const Call& call, int trans) {
  const int code = call.letters ? from_letter(trans) : trans;
  return code == FASTGEMM_TRANS || code == kConjTrans;
}

CallShape shape_of(const Call& call) {
  const bool transa = transposes(call, call.transa);
  const bool transb = call.uplo ? !transa : transposes(call, call.transb);
  return {transa ? 'T' : 'N', transb ? 'T' : 'N', call.uplo ? call.n : call.m, call.n, call.k,
          call.batch};
}

// Flattened, since this is most of what a tiny call costs.
[[gnu::flatten]] Problem describe(const Call& call) {
  check_types(call);
  check_layout(call);
  const Positions& at = call.uplo ? kSyrkPositions : kGemmPositions;

  // `left` and `right` are the factors of the equivalent Fortran call, which numbers the errors.
  Side left{"a", "m", call.transa, call.m, call.a, call.lda, call.stride_a};
  Side right{"b", "n", call.transb, call.n, call.b, call.ldb, call.stride_b};
  if (call.uplo) {
    left = {"a", "n", call.transa, call.n, call.a, call.lda, 0};
    check_transpose(call, left, at.left.trans);
    right = left;
    const bool as_is = transposes(call, call.transa);
    right.trans = as_is ? FASTGEMM_NO_TRANS : FASTGEMM_TRANS;
    if (call.letters) right.trans = as_is ? int{'N'} : int{'T'};
  }
  if (call.layout == FASTGEMM_ROW_MAJOR) std::swap(left, right);

  check_transpose(call, left, at.left.trans);
  check_transpose(call, right, at.right.trans);
  check_size(call, left.size_name, left.size, at.left.size);
  check_size(call, right.size_name, right.size, at.right.size);
  check_size(call, "k", call.k, at.k);
  check_size(call, "batch", call.batch, 0);

  const auto stride = [&](std::int64_t given) { return call.batch > 1 ? given : 0; };
  const Problem problem{
      .m = right.size,
      .n = left.size,
      .k = call.k,
      .batch = call.batch,
      .input = static_cast<Element>(call.input),
      .math = Math::fp32,
      .alpha = call.alpha,
      .beta = call.beta,
      .a = {right.data, right.ld, stride(right.stride),
            transposes(call, right.trans) ? Major::mn : Major::k},
      .b = {left.data, left.ld, stride(left.stride),
            transposes(call, left.trans) ? Major::k : Major::mn},
      .c = {call.c, call.ldc, stride(call.stride_c), static_cast<Element>(call.output)}};

  const auto storage = [&](const Side& side, const Operand& operand, const SidePositions& its) {
    const Footprint footprint = footprint_of(operand.major, side.size, call.k);
    return Storage{side.matrix_name,     side.data, problem.input, footprint, side.ld,
                   operand.batch_stride, its.data,  its.ld};
  };
  const Storage inputs[] = {storage(left, problem.b, at.left), storage(right, problem.a, at.right)};
  const Storage result{
      "c",  call.c, problem.c.type, {problem.m, problem.n}, call.ldc, problem.c.batch_stride,
      at.c, at.ldc};

  for (const Storage& input : inputs) {
    check_ld(input.name, input.ld, input.footprint, input.ld_position);
  }
  check_ld(result.name, result.ld, result.footprint, result.ld_position);
  if (problem.reads_inputs()) {
    for (const Storage& input : inputs) check_storage(input, problem.batch);
  }
  if (problem.changes_c()) {
    check_storage(result, problem.batch);
    check_results_disjoint(problem);
  }
  return problem;
}

Job describe_job(const Call& call) {
  const bool row_major = call.layout == FASTGEMM_ROW_MAJOR;
  Triangle triangle = Triangle::none;
  if (call.uplo) {
    check_layout(call);
    triangle = names_upper(call) == row_major ? Triangle::upper : Triangle::lower;
  }
  return {describe(call), triangle, row_major};
}

}  // namespace fastgemm
