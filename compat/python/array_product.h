// NumPy's matmul on DLPack arrays, as calls of the library: vectors, batches and broadcasting.
#pragma once

#include <vector>

#include "core/call.h"
#include "python/dlpack.h"

namespace fastgemm::python {

struct Axis {
  std::int64_t size = 1;
  std::int64_t stride = 0;  // 0 wherever the size is 1
};

// A batch of matrices.
struct Array {
  std::byte* data = nullptr;
  std::vector<Axis> batch{};
  Axis rows{};
  Axis cols{};
};

// Each check throws an Error: FASTGEMM_NOT_SUPPORTED for a type, and otherwise a bad argument.
class ArrayProduct {
 public:
  ArrayProduct(const dlpack::Tensor& a, const dlpack::Tensor& b);

  const std::vector<std::int64_t>& shape() const { return shape_; }

  // Whether a GEMM can address it where it lies. Otherwise a dense copy has to stand in.
  bool can_read_a() const;
  bool can_read_b() const;
  bool can_write(const dlpack::Tensor& out) const;

  // One call, unless the batch has strides that no single one expresses.
  std::vector<Call> calls(const dlpack::Tensor& out) const;

 private:
  Array result_in(const dlpack::Tensor& out) const;

  const dlpack::Tensor& first_;
  Element type_;
  bool has_rows_;
  bool has_cols_;
  Array a_;
  Array b_;
  std::vector<std::int64_t> shape_;
};

}  // namespace fastgemm::python
