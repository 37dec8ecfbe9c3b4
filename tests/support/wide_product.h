// A test product of double or complex values, or a syrk, in the backend's memory. All that the call
// must not read is NaN.
#pragma once

#include <complex>
#include <string>
#include <vector>

#include "core/call.h"
#include "support/backend.h"

namespace fastgemm::testing {

struct WideCase {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  bool row_major = false;
  int transa = FASTGEMM_NO_TRANS;
  int transb = FASTGEMM_NO_TRANS;
  Scalar alpha = 1;  // a real type takes their real parts
  Scalar beta = 0;
  std::int64_t padding = 0;
  bool is_exact = true;  // small integers
  double imaginary_scale = 1;
  bool has_pointers = false;
  int split_k = 0;
  std::size_t workspace_limit = 0;
  Triangle triangle = Triangle::none;
  bool b_is_a = false;           // the same memory, so exactly one of the two must be transposed
  bool has_symmetric_c = false;  // or Hermitian, if exactly one of the two is conjugated
};

std::string to_string(const WideCase& test);

struct WideVerdict {
  double of_bound = 0;  // the worst part of any element; infinite for a NaN
  bool gaps_intact = true;
  std::int64_t unlike_mirror = 0;  // elements that differ from their image, if B is A
};

class WideProduct {
 public:
  WideProduct(const WideCase& test, Element type);

  // Restores C, makes the call through the public interface, and judges the result.
  WideVerdict run(const Route& route) const;

 private:
  using Value = std::complex<long double>;

  struct Matrix {
    bool by_rows = false;
    std::int64_t ld = 0;
    std::int64_t stride = 0;
    std::vector<Value> values;  // as stored, gaps included
    std::vector<std::byte> image;
    std::unique_ptr<Block> block;
    std::unique_ptr<Block> pointers;

    std::size_t place(std::int64_t copy, std::int64_t row, std::int64_t col) const {
      return static_cast<std::size_t>(copy * stride + (by_rows ? row * ld + col : col * ld + row));
    }
    void* data() const { return (pointers ? pointers : block)->data(); }
  };
  struct Expected {
    std::size_t place;
    Value exact;
    Value magnitude;  // of each part's terms
  };

  Matrix make(std::int64_t rows, std::int64_t cols, int trans, bool is_read, unsigned seed) const;
  Matrix view_of_a() const;
  Value image_of(Value value) const;
  void make_c_symmetric();
  void expect(std::int64_t copy, std::int64_t row, std::int64_t col);
  void call(const Route& route) const;

  WideCase case_;
  Element type_;
  Matrix a_;
  Matrix b_;
  Matrix c_;
  std::vector<Expected> expected_;
};

}  // namespace fastgemm::testing
