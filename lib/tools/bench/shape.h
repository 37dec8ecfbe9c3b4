// One product to measure: dense, column-major matrices, as in BLAS.
#pragma once

#include <cstdint>
#include <string>

#include "tools/bench/dataset.h"

namespace fastgemm::bench {

struct Shape {
  std::string group;
  bool transa = false;
  bool transb = false;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  Dataset data{};
  bool has_beta = false;  // alpha and beta are then a half each, which keeps a C that holds A B

  bool operator==(const Shape&) const = default;

  std::string op() const { return {transa ? 'T' : 'N', transb ? 'T' : 'N'}; }
  float alpha() const { return has_beta ? 0.5F : 1; }
  float beta() const { return has_beta ? 0.5F : 0; }
  std::int64_t lda() const { return transa ? k : m; }
  std::int64_t ldb() const { return transb ? n : k; }

  // Elements, over the whole batch.
  std::int64_t a_count() const { return batch * m * k; }
  std::int64_t b_count() const { return batch * n * k; }
  std::int64_t c_count() const { return batch * m * n; }
};

// As it is typed on the command line.
inline std::string to_string(const Shape& shape) {
  return std::to_string(shape.m) + "x" + std::to_string(shape.n) + "x" + std::to_string(shape.k) +
         ":" + shape.op() + (shape.batch == 1 ? "" : ":" + std::to_string(shape.batch));
}

}  // namespace fastgemm::bench
