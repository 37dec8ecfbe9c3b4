#include "cublas/gemm.h"

#include "cublas/translate.h"

namespace fastgemm::cublas {
namespace {

// Older programs, CuPy and cublasSgemmEx give a cudaDataType here, which is that of the scalars.
int compute_type_of(const Gemm& gemm) {
  if (gemm.compute_type == (gemm.a.type == kC32F ? kC32F : kR32F)) return kCompute32F;
  if (gemm.compute_type == (gemm.a.type == kC64F ? kC64F : kR64F)) return kCompute64F;
  return gemm.compute_type == kR16F ? kCompute16F : gemm.compute_type;
}

Call call_of(const char* name, const Gemm& gemm) {
  return {.routine = name,
          .input = gemm.a.type == gemm.b.type ? type_of(gemm.a.type) : kOtherType,
          .output = type_of(gemm.c.type),
          .transa = transpose_of(gemm.transa),
          .transb = transpose_of(gemm.transb),
          .m = gemm.m,
          .n = gemm.n,
          .k = gemm.k,
          .a = gemm.a.data,
          .lda = gemm.a.ld,
          .b = gemm.b.data,
          .ldb = gemm.b.ld,
          .c = const_cast<void*>(gemm.c.data),
          .ldc = gemm.c.ld,
          .stride_a = gemm.a.stride,
          .stride_b = gemm.b.stride,
          .stride_c = gemm.c.stride,
          .batch = gemm.batch,
          .has_pointers = gemm.has_pointers};
}

Objection add_handle(const Library& library, const Gemm& gemm, Offer& offer, CallFusion& fusion) {
  int pointer_mode = 0;
  if (const Objection objection = read_handle(library, gemm.handle, offer, pointer_mode))
    return objection;
  const int compute_type = compute_type_of(gemm);
  if (compute_type == kComputeTf32) offer.allows_tf32 = library.environment().tf32.value_or(true);
  offer.call.fusion = &fusion;
  return set_scalars(offer.call, fusion, gemm.alpha, gemm.beta,
                     scalar_type_of(offer.call, compute_type), pointer_mode);
}

}  // namespace

Status run(const Library& library, const char* name, const Gemm& gemm,
           FunctionRef<Status> original) {
  Offer offer{.call = call_of(name, gemm)};
  if (scalar_type_of(offer.call, compute_type_of(gemm)) < 0) {
    offer.objection = kOtherTypes;
  } else if (gemm.algorithm != kDefaultAlgorithm && gemm.algorithm != kDefaultTensorAlgorithm) {
    offer.objection = "a chosen algorithm";
  }
  CallFusion fusion;
  const auto complete = [&] { return add_handle(library, gemm, offer, fusion); };
  offer.complete = complete;
  return offer_or_pass_on(library, offer, original);
}

}  // namespace fastgemm::cublas
