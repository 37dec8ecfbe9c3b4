#include "blas/caller.h"

#include <fmt/format.h>

#include <utility>

#include "blas/xerbla.h"

namespace fastgemm {
namespace {

// The C of the call that this thread has passed on and is waiting for.
thread_local const void* result_passed_on = nullptr;

// Fortran's letters for a flag, in the order of CBLAS's constants.
struct Letters {
  const char* name;
  Argument argument;
  std::string_view letters;
  int first_constant;
  const char* choices;
};
constexpr Letters kSide{"side", Argument::side, "LR", FASTGEMM_LEFT, "'L' or 'R'"};
constexpr Letters kUplo{"uplo", Argument::uplo, "UL", FASTGEMM_UPPER, "'U' or 'L'"};
constexpr Letters kDiag{"diag", Argument::diag, "NU", FASTGEMM_NON_UNIT, "'N' or 'U'"};
constexpr Letters kTransA{"transa", Argument::transa, "NTCR", FASTGEMM_NO_TRANS, "'N', 'T' or 'C'"};
constexpr Letters kTransB{"transb", Argument::transb, "NTCR", FASTGEMM_NO_TRANS, "'N', 'T' or 'C'"};

[[noreturn, gnu::noinline]] void reject(const Letters& flag, int letter) {
  const std::string shown = letter >= ' ' && letter <= '~'
                                ? fmt::format("'{}'", static_cast<char>(letter))
                                : std::to_string(letter);
  throw ArgumentError(fmt::format("{} = {}, but it must be {}", flag.name, shown, flag.choices),
                      flag.argument);
}

int constant_of(const Letters& flag, int letter) {
  for (std::size_t i = 0; i < flag.letters.size(); ++i) {
    if (letter == flag.letters[i] || letter == flag.letters[i] - 'A' + 'a')
      return flag.first_constant + static_cast<int>(i);
  }
  reject(flag, letter);
}

}  // namespace

void Caller::complete(Call& call, const Flags& flags) const {
  const Routine& routine = symbol_.routine;
  const Signature signature = routine.signature;
  call.routine = symbol_.name;
  call.signature = signature;
  call.input = routine.input;
  call.output = routine.output;
  call.any_size = is_ilp64_;
  const auto read_flag = [&](const Letters& flag, int given) {
    return flags.are_letters ? constant_of(flag, given) : given;
  };
  if (has_side(signature)) call.side = read_flag(kSide, flags.side);
  if (signature != Signature::GEMM) call.uplo = read_flag(kUplo, flags.uplo);
  if (!has_side(signature) || has_diag(signature)) call.transa = read_flag(kTransA, flags.transa);
  if (signature <= Signature::GEMMT) call.transb = read_flag(kTransB, flags.transb);
  if (has_diag(signature)) call.diag = read_flag(kDiag, flags.diag);
  if (signature != Signature::GEMM) as_product(call);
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
