// fastgemm_matmul: reads a fastgemm_product of any version, and makes a Call of it.
#include <fastgemm/fastgemm.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "api/entry.h"
#include "core/unaligned.h"
#include "cuda/probe.h"

namespace fastgemm {
namespace {

constexpr const char* kRoutine = "fastgemm_matmul";

// Unlike an option, a field here changes the result, so none may be ignored.
const fastgemm_product& checked(const fastgemm_product* product) {
  constexpr std::size_t kLargest = 4096;
  if (product == nullptr) throw ArgumentError("product = NULL, but it describes the call");
  if (product->size < sizeof *product || product->size > kLargest) {
    throw ArgumentError(
        fmt::format("product.size = {}, but it must be sizeof(fastgemm_product)", product->size));
  }
  const auto* const bytes = reinterpret_cast<const char*>(product);
  if (std::any_of(bytes + sizeof *product, bytes + product->size, std::identity())) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                "the product sets a field that is newer than fastgemm " FASTGEMM_VERSION);
  }
  if (product->has_pointers != 0 && product->has_pointers != 1) {
    throw ArgumentError(fmt::format(
        "has_pointers = {}, but it must be 0 or 1, for all matrices alike", product->has_pointers));
  }
  return *product;
}

// Reads a scalar in host memory now, and leaves one on the GPU to the kernel.
void take_scalar(const void* scalar, fastgemm_type input, Stream stream, Scalar& value,
                 const void*& on_gpu) {
  if (scalar == nullptr || input < 0 || input >= std::ssize(kElements)) return;
  if (Probe(stream).locate(scalar).memory == Memory::host) {
    value = load_scalar(scalar, sum_of(static_cast<Element>(input)));
  } else {
    on_gpu = scalar;
  }
}

Call call_of(const fastgemm_product& product, Stream stream, CallFusion& fusion) {
  const auto or_else = [](auto value, auto otherwise) { return value != 0 ? value : otherwise; };
  fusion = {.addend = product.c,
            .ld_addend = product.ldc,
            .stride_addend = product.stride_c,
            .bias = product.bias,
            .stride_bias = product.stride_bias,
            .bias_axis = product.bias_axis,
            .activation = product.activation};
  Call call{.routine = kRoutine,
            .input = product.input,
            .output = product.output,
            .layout = or_else(product.layout, int{FASTGEMM_ROW_MAJOR}),
            .transa = or_else(product.transa, int{FASTGEMM_NO_TRANS}),
            .transb = or_else(product.transb, int{FASTGEMM_NO_TRANS}),
            .m = product.m,
            .n = product.n,
            .k = product.k,
            .a = product.a,
            .lda = product.lda,
            .b = product.b,
            .ldb = product.ldb,
            .c = product.d,
            .ldc = product.ldd,
            .stride_a = product.stride_a,
            .stride_b = product.stride_b,
            .stride_c = product.stride_d,
            .batch = or_else(product.batch, 1),
            .has_pointers = product.has_pointers != 0,
            .fusion = &fusion};
  take_scalar(product.alpha, product.input, stream, call.alpha, fusion.alpha);
  take_scalar(product.beta, product.input, stream, call.beta, fusion.beta);
  return call;
}

}  // namespace
}  // namespace fastgemm

fastgemm_status fastgemm_matmul(const fastgemm_product* product, const fastgemm_options* options) {
  using namespace fastgemm;
  CallFusion fusion;
  Call call;
  const auto translate = [&] {
    call = call_of(checked(product), apply_options({}, options).stream, fusion);
  };
  if (const Outcome& outcome = record_step(kRoutine, translate); outcome.status != FASTGEMM_SUCCESS)
    return outcome.status;
  return run_call(call, options, {native_caller_blas(), Completion::stream_ordered}).status;
}
