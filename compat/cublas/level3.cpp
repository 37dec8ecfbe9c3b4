#include "cublas/level3.h"

#include "core/unaligned.h"
#include "cublas/translate.h"

namespace fastgemm::cublas {
namespace {

// Any other value gives one that the library refuses.
int flag_of(int value, int first, int second, int constant_of_first) {
  if (value != first && value != second) return -1;
  return constant_of_first + (value == first ? 0 : 1);
}

Call call_of(const char* name, Call call) {
  const Signature signature = call.signature;
  call.routine = name;
  call.output = call.input;
  call.uplo = flag_of(call.uplo, kFillUpper, kFillLower, FASTGEMM_UPPER);
  if (has_side(signature)) call.side = flag_of(call.side, kSideLeft, kSideRight, FASTGEMM_LEFT);
  if (has_diag(signature)) call.diag = flag_of(call.diag, kNonUnit, kUnit, FASTGEMM_NON_UNIT);
  if (!has_side(signature) || has_diag(signature)) call.transa = transpose_of(call.transa);
  if (signature == Signature::GEMMT) {
    const int transposed = call.has_real_diagonal ? kConjTrans : FASTGEMM_TRANS;
    call.transb = call.transa == transposed ? FASTGEMM_NO_TRANS : transposed;
    if (call.transa != transposed && call.transa != FASTGEMM_NO_TRANS) call.transa = 0;
  }
  as_product(call);
  return call;
}

Objection complete(const Library& library, const Level3& routine, Offer& offer) {
  int pointer_mode = 0;
  if (const Objection objection = read_handle(library, routine.handle, offer, pointer_mode))
    return objection;
  if (pointer_mode != kScalarsOnHost) return "scalars on the GPU";
  const Call& given = routine.call;
  const bool has_beta = !has_diag(given.signature);
  if (routine.alpha == nullptr || (has_beta && routine.beta == nullptr) || given.c == nullptr ||
      (!has_beta && given.b == given.c && given.ldb != given.ldc)) {
    return kInvalid;
  }
  const auto type = static_cast<Element>(given.input);
  const bool has_real_beta =
      given.has_real_diagonal || (is_hermitian(given.signature) && !has_side(given.signature));
  offer.call.alpha =
      load_scalar(routine.alpha, given.signature == Signature::HERK ? part_of(type) : type);
  if (has_beta) offer.call.beta = load_scalar(routine.beta, has_real_beta ? part_of(type) : type);
  return nullptr;
}

}  // namespace

Status run(const Library& library, const char* name, const Level3& routine,
           FunctionRef<Status> original) {
  if (library.is_reentered()) return original();
  Offer offer{.call = call_of(name, routine.call)};
  const auto add_handle = [&] { return complete(library, routine, offer); };
  offer.complete = add_handle;
  return offer_or_pass_on(library, offer, original);
}

}  // namespace fastgemm::cublas
