// A problem on small integers, so that every path must give the same bits. All that it must not
// read is NaN, and all of C's storage is compared, so a stray read or write shows.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/call.h"

namespace fastgemm::testing {

using Sums = std::function<Scalar(std::int64_t batch, std::int64_t row, std::int64_t col)>;

// Sets C from these sums, with alpha and beta.
void store_plainly(const Problem& problem, const Sums& sum_at);
void multiply_plainly(const Problem& problem);

struct Recipe {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t batch = 1;
  float beta = 2;
  float alpha = 1;
  Element input = Element::f32;
  Element output = Element::f32;
  Major a = Major::k;
  Major b = Major::mn;
  std::int64_t gap = 3;  // between lines, and between matrices
  bool shared_b = false;
  Triangle triangle = Triangle::none;
  bool b_is_a = false;  // as it always is with a triangle
};

class ExactProduct {
 public:
  explicit ExactProduct(const Recipe& recipe);
  ExactProduct(const ExactProduct&) = delete;
  ExactProduct& operator=(const ExactProduct&) = delete;
  ~ExactProduct();

  enum Matrix : std::uint8_t { kA, kB, kC };
  std::span<std::byte> storage(Matrix matrix) { return storage_[matrix]; }

  // Tells the fake device that the matrix, or the first `share` of it, is such memory.
  template <class Fake>
  void place(Matrix matrix, Fake& device, typename Fake::Kind kind, double share = 1) {
    forget_ = [&device](const void* memory) { device.forget(memory); };
    const auto bytes = static_cast<double>(storage_[matrix].size());
    device.declare(storage_[matrix].data(), static_cast<std::size_t>(bytes * share), kind);
  }

  const Problem& problem() const { return problem_; }
  Problem& problem() { return problem_; }

  // Through the public entry points: fastgemm_gemm, or a syrk for a triangle.
  fastgemm_status call(fastgemm_device device = FASTGEMM_DEVICE_DEFAULT) const;

  bool is_right() const { return storage_[kC] == expected_; }
  bool is_untouched() const { return storage_[kC] == original_; }
  void restore();

 private:
  Problem problem_;
  std::vector<std::byte> storage_[3];
  std::vector<std::byte> original_;
  std::vector<std::byte> expected_;
  std::function<void(const void*)> forget_;
};

}  // namespace fastgemm::testing
