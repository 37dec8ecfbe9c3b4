#include "cublas/translate.h"

#include "core/unaligned.h"
#include "cublas/workspaces.h"

namespace fastgemm::cublas {

fastgemm_type type_of(int data_type) {
  switch (data_type) {
    case kR32F:
      return FASTGEMM_F32;
    case kR16F:
      return FASTGEMM_F16;
    case kC32F:
      return FASTGEMM_C32;
    case kR64F:
      return FASTGEMM_F64;
    case kC64F:
      return FASTGEMM_C64;
    case kR16BF:
      return FASTGEMM_BF16;
    default:
      return kOtherType;
  }
}

int transpose_of(int operation) {
  return operation >= kOpN && operation <= kOpC ? FASTGEMM_NO_TRANS + operation : 0;
}

int scalar_type_of(const Call& call, int compute_type) {
  if (call.input == FASTGEMM_F64 || call.input == FASTGEMM_C64) {
    if (call.output != call.input || compute_type != kCompute64F) return -1;
    return call.input == FASTGEMM_F64 ? kR64F : kC64F;
  }
  if (call.input == FASTGEMM_C32)
    return call.output == call.input && compute_type == kCompute32F ? kC32F : -1;
  if (call.input == kOtherType || (call.output != call.input && call.output != FASTGEMM_F32))
    return -1;
  if (compute_type == kCompute16F) return call.output == FASTGEMM_F16 ? kR16F : -1;
  if (compute_type == kComputeTf32) return call.input == FASTGEMM_F32 ? kR32F : -1;
  return compute_type == kCompute32F ? kR32F : -1;
}

Objection read_handle(const Library& library, Handle handle, Offer& offer, int& pointer_mode) {
  if (!library.is_known_version(kGetProperty)) return kOtherVersion;
  int math = 0;
  int sm_count = 0;
  if (library.call(kGetMathMode, handle, &math) != kSuccess ||
      library.call(kGetSmCountTarget, handle, &sm_count) != kSuccess ||
      library.call(kGetPointerMode, handle, &pointer_mode) != kSuccess ||
      library.call(kGetStream, handle, &offer.stream) != kSuccess) {
    return kInvalid;
  }
  math &= ~kNoReducedPrecisionReduction;
  if (math != kDefaultMath && math != kTf32Math) return "a pedantic, emulated or unknown math mode";
  if (sm_count != 0) return kSmCountTarget;
  if (has_tiny_workspace(handle)) return kTinyWorkspace;
  offer.allows_tf32 = library.environment().tf32.value_or(math == kTf32Math);
  return nullptr;
}

Objection set_scalars(Call& call, CallFusion& fusion, const void* alpha, const void* beta,
                      int scalar_type, int pointer_mode) {
  if (alpha == nullptr || beta == nullptr) return kInvalid;
  fusion.may_be_declined = true;
  fusion.scalar_type = static_cast<Element>(type_of(scalar_type));
  if (pointer_mode == kScalarsOnDevice) {
    if (is_complex(fusion.scalar_type)) return "complex scalars on the GPU";
    fusion.alpha = alpha;
    fusion.beta = beta;
    return nullptr;
  }
  if (pointer_mode != kScalarsOnHost) return "a vector of scalars";
  call.alpha = load_scalar(alpha, fusion.scalar_type);
  call.beta = load_scalar(beta, fusion.scalar_type);
  return nullptr;
}

Status offer_or_pass_on(const Library& library, Offer& offer, FunctionRef<Status> original) {
  if (offer.objection == nullptr) offer.objection = library.environment().objection;
  const bool is_double = offer.call.input == FASTGEMM_F64 || offer.call.input == FASTGEMM_C64;
  if (is_double && library.environment().emulates_doubles) offer.objection = "an emulation mode";
  // TensorFlow's copy of XLA looks like any other caller that looks cuBLAS up.
  offer.may_be_xla = library.route() != Route::linked;
  const auto run_cublas = [&] { return original() == kSuccess; };
  offer.run_cublas = run_cublas;
  return fastgemm_private_offer(offer) ? kSuccess : original();
}

}  // namespace fastgemm::cublas
