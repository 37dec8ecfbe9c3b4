// What the Python package calls for fastgemm.matmul.
#include <algorithm>

#include "api/entry.h"
#include "python/array_product.h"

namespace fastgemm::python {

// As _Needs in matmul.py.
struct Needs {
  std::int64_t shape[64];
  int dimensions;
  bool copy_of_a;
  bool copy_of_b;
  bool new_result;
};

extern "C" {

// Checks the arrays, and says what has to be made before they are multiplied. `out` may be null.
FASTGEMM_API fastgemm_status fastgemm_private_matmul_needs(const dlpack::Tensor* a,
                                                           const dlpack::Tensor* b,
                                                           const dlpack::Tensor* out,
                                                           Needs* needs) {
  return record_step("matmul",
                     [&] {
                       const ArrayProduct product(*a, *b);
                       if (product.shape().size() > std::size(needs->shape))
                         throw ArgumentError("the result would have over 64 dimensions");
                       std::ranges::copy(product.shape(), needs->shape);
                       needs->dimensions = static_cast<int>(product.shape().size());
                       needs->copy_of_a = !product.can_read_a();
                       needs->copy_of_b = !product.can_read_b();
                       needs->new_result = out == nullptr || !product.can_write(*out);
                     })
      .status;
}

FASTGEMM_API fastgemm_status fastgemm_private_matmul(const dlpack::Tensor* a,
                                                     const dlpack::Tensor* b,
                                                     const dlpack::Tensor* out, void* stream) {
  std::vector<Call> calls;
  fastgemm_status status =
      record_step("matmul", [&] { calls = ArrayProduct(*a, *b).calls(*out); }).status;
  fastgemm_options options{};
  options.size = sizeof options;
  options.stream = stream;
  // Host arrays belong to no stream, so there is none to wait for.
  const bool is_on_host = out->device_type == dlpack::kCpu || out->device_type == dlpack::kPinned;
  const Origin origin{native_caller_blas(),
                      is_on_host ? Completion::synchronous : Completion::stream_ordered};
  for (const Call& call : calls) {
    if (status == FASTGEMM_SUCCESS) status = run_call(call, &options, origin).status;
  }
  return status;
}

}  // extern "C"

}  // namespace fastgemm::python
