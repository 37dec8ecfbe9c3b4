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

// Positions in Fortran's SGEMM.
struct SidePositions {
  int trans, size, data, ld;
};
constexpr SidePositions kLeftPositions{1, 3, 7, 8};
constexpr SidePositions kRightPositions{2, 4, 9, 10};
constexpr int kPositionOfK = 5;
constexpr int kPositionOfC = 12;
constexpr int kPositionOfLdc = 13;

[[noreturn]] void reject(const std::string& name, std::int64_t value, const std::string& rule,
                         int position = 0) {
  throw ArgumentError(name + " = " + std::to_string(value) + ", but " + rule, position);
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
  const std::string rule = "it must be 'N', 'T' or 'C'";
  if (side.trans < ' ' || side.trans > '~') reject(name, side.trans, rule, position);
  throw ArgumentError(name + " = '" + static_cast<char>(side.trans) + "', but " + rule, position);
}

void check_size(const char* name, std::int64_t size, int position) {
  if (size < 0 || size > kMaxSize) {
    reject(name, size, "it must be from 0 to " + std::to_string(kMaxSize), position);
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
  if (reinterpret_cast<std::uintptr_t>(matrix.data) % size_of(matrix.type) != 0) {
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

Problem describe(const Call& call) {
  check_types(call);
  if (call.layout != FASTGEMM_ROW_MAJOR && call.layout != FASTGEMM_COL_MAJOR) {
    reject("layout", call.layout, "it must be 101 (row-major) or 102 (column-major)");
  }

  // `left` and `right` are the factors of the equivalent Fortran call, which numbers the errors.
  Side left{"a", "m", call.transa, call.m, call.a, call.lda, call.stride_a};
  Side right{"b", "n", call.transb, call.n, call.b, call.ldb, call.stride_b};
  if (call.layout == FASTGEMM_ROW_MAJOR) std::swap(left, right);

  check_transpose(call, left, kLeftPositions.trans);
  check_transpose(call, right, kRightPositions.trans);
  check_size(left.size_name, left.size, kLeftPositions.size);
  check_size(right.size_name, right.size, kRightPositions.size);
  check_size("k", call.k, kPositionOfK);
  check_size("batch", call.batch, 0);

  const auto stride = [&](std::int64_t given) { return call.batch > 1 ? given : 0; };
  const Problem problem{
      .m = right.size,
      .n = left.size,
      .k = call.k,
      .batch = call.batch,
      .input = static_cast<Element>(call.input),
      .alpha = call.alpha,
      .beta = call.beta,
      .a = {right.data, right.ld, stride(right.stride),
            transposes(call, right.trans) ? Major::mn : Major::k},
      .b = {left.data, left.ld, stride(left.stride),
            transposes(call, left.trans) ? Major::k : Major::mn},
      .c = {call.c, call.ldc, stride(call.stride_c), static_cast<Element>(call.output)}};

  const auto storage = [&](const Side& side, const Operand& operand, const SidePositions& at) {
    const Footprint footprint = footprint_of(operand.major, side.size, call.k);
    return Storage{side.matrix_name,     side.data, problem.input, footprint, side.ld,
                   operand.batch_stride, at.data,   at.ld};
  };
  const Storage inputs[] = {storage(left, problem.b, kLeftPositions),
                            storage(right, problem.a, kRightPositions)};
  const Storage result{"c",
                       call.c,
                       problem.c.type,
                       {problem.m, problem.n},
                       call.ldc,
                       problem.c.batch_stride,
                       kPositionOfC,
                       kPositionOfLdc};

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

}  // namespace fastgemm
