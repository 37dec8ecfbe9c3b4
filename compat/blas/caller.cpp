#include "blas/caller.h"

#include <fmt/format.h>

#include "blas/xerbla.h"

namespace fastgemm {
namespace {

// CBLAS's names for the triangles of a symmetric matrix.
constexpr int kUpper = 121;
constexpr int kLower = 122;

[[noreturn, gnu::noinline]] void reject(const char* name, int value, bool is_letter,
                                        const char* choices, Argument argument) {
  const std::string shown = is_letter && value >= ' ' && value <= '~'
                                ? fmt::format("'{}'", static_cast<char>(value))
                                : std::to_string(value);
  throw ArgumentError(fmt::format("{} = {}, but it must be {}", name, shown, choices), argument);
}

constexpr int in_upper_case(int letter) {
  return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
}

int transpose_of(int letter, const char* name, Argument argument) {
  switch (in_upper_case(letter)) {
    case 'N':
      return FASTGEMM_NO_TRANS;
    case 'T':
      return FASTGEMM_TRANS;
    case 'C':
      return kConjTrans;
    case 'R':
      return kConjNoTrans;
    default:
      reject(name, letter, true, "'N', 'T' or 'C'", argument);
  }
}

Triangle triangle_of(const Flags& flags) {
  const int uplo = flags.are_letters ? in_upper_case(flags.uplo) : flags.uplo;
  if (uplo == (flags.are_letters ? 'U' : kUpper)) return Triangle::upper;
  if (uplo == (flags.are_letters ? 'L' : kLower)) return Triangle::lower;
  reject("uplo", flags.uplo, flags.are_letters,
         flags.are_letters ? "'U' or 'L'" : "121 (upper) or 122 (lower)", Argument::uplo);
}

}  // namespace

void Caller::complete(Call& call, const Flags& flags) const {
  const Routine& routine = symbol_.routine;
  const bool is_syrk = routine.signature == Signature::syrk;
  call.routine = symbol_.name;
  call.input = routine.input;
  call.output = routine.output;
  call.any_size = blas_.wide();
  if (is_syrk) call.triangle = triangle_of(flags);
  call.transa =
      flags.are_letters ? transpose_of(flags.transa, "transa", Argument::transa) : flags.transa;
  if (is_syrk) {
    call.transb = transposes(call.transa) ? FASTGEMM_NO_TRANS : FASTGEMM_TRANS;
    call.m = call.n;
    call.b = call.a;
    call.ldb = call.lda;
  } else {
    call.transb =
        flags.are_letters ? transpose_of(flags.transb, "transb", Argument::transb) : flags.transb;
  }
}

bool Caller::run(Call call, const Flags& flags) const {
  try {
    complete(call, flags);
    run_call(call, nullptr, {blas_, Completion::synchronous});
  } catch (const std::exception& error) {
    record_failure(symbol_.name, error);
  }
  const Outcome& outcome = last_outcome();
  if (outcome.status == FASTGEMM_SUCCESS) return true;
  report(symbol_.routine, call.layout, outcome);
  return false;
}

void Caller::refuse(const std::exception& error) const {
  report(symbol_.routine, FASTGEMM_COL_MAJOR, record_failure(symbol_.name, error));
}

}  // namespace fastgemm
