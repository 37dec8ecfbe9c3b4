#include "blas/caller.h"

#include <fmt/format.h>

#include <utility>

#include "blas/xerbla.h"

namespace fastgemm {
namespace {

// The C of the call that this thread has passed on and is waiting for.
thread_local const void* result_passed_on = nullptr;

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
  const bool is_syrk = routine.signature == Signature::SYRK;
  call.routine = symbol_.name;
  call.input = routine.input;
  call.output = routine.output;
  call.any_size = wide_;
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

bool Caller::pass_on(const Original& original, const void* c) const {
  // OpenBLAS's strided batch fails on valid input.
  if (!may_pass_on() || symbol_.batch == Batch::strided) return false;
  void* const function = blas_.own_function_in_host_blas(symbol_.name, symbol_.slot);
  if (function == nullptr) return false;
  const void* const outer = std::exchange(result_passed_on, c);
  original.call(original.arguments, function);
  result_passed_on = outer;
  return true;
}

// The program's xerbla_ may throw or jump out of this, so nothing here needs cleaning up.
bool Caller::pass_on_refused(const Original& original) const {
  // No BLAS can do without a matrix that it needs.
  const Argument fault = last_outcome().argument;
  const bool is_null = fault == Argument::a || fault == Argument::b || fault == Argument::c;
  if (!may_pass_on() || is_null) return false;
  void* const function = blas_.own_function(symbol_.name, symbol_.slot).address;
  if (function != nullptr) original.call(original.arguments, function);
  return function != nullptr;
}

void Caller::run(Call call, const Flags& flags, const Original& original) const {
  // The CBLAS of netlib and of BLIS call sgemm_, which is ours again.
  if (flags.are_letters && call.c != nullptr && call.c == result_passed_on &&
      pass_on(original, nullptr))
    return;

  // netlib refuses this transpose, which fastgemm and OpenBLAS accept.
  const auto to_own_blas = [&] {
    return call.transa != kConjNoTrans && call.transb != kConjNoTrans && pass_on(original, call.c);
  };
  const Outcome* outcome = nullptr;
  try {
    complete(call, flags);
    if (is_tiny_host_call(call) && pass_on(original, call.c)) {
      record_success(kHostKernel);
      return;
    }
    outcome = &run_call(call, nullptr, {blas_, Completion::synchronous, to_own_blas});
  } catch (const std::exception& error) {
    outcome = &record_failure(symbol_.name, error);
  }
  if (outcome->status == FASTGEMM_SUCCESS) return;
  if (outcome->status == FASTGEMM_INVALID_ARGUMENT && is_in_host_memory(call) &&
      pass_on_refused(original))
    return;
  report(symbol_, call.layout, *outcome);
}

bool Caller::run_part(const Call& call) const {
  const Outcome& outcome = run_call(call, nullptr, {blas_, Completion::synchronous});
  if (outcome.status != FASTGEMM_SUCCESS) report(symbol_, call.layout, outcome);
  return outcome.status == FASTGEMM_SUCCESS;
}

void Caller::report_failure() const { report(symbol_, FASTGEMM_COL_MAJOR, last_outcome()); }

void* target_of_bare_name(const Symbol& symbol, const void* return_address, void* ours) {
  const auto own =
      caller_blas(symbol.spelling, return_address).own_function(symbol.name, symbol.slot);
  return own.address != nullptr && !own.is_in_a_blas ? own.address : ours;
}

}  // namespace fastgemm
