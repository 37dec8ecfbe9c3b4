// A job on small integers, so that every path must give the same bits. All that it must not read is
// NaN, and all of C's storage is compared, so a stray read or write shows.
#pragma once

#include <vector>

#include "core/call.h"
#include "runtime/fake_device.h"

namespace fastgemm::testing {

void multiply_plainly(const Job& job);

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
};

class Product {
 public:
  explicit Product(const Recipe& recipe);
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  ~Product();

  enum Matrix : std::uint8_t { kA, kB, kC };
  // Tells the device that the matrix, or the first `share` of it, is such memory.
  void place(Matrix matrix, FakeDevice& device, FakeDevice::Kind kind, double share = 1);

  const Job& job() const { return job_; }

  // Through the public entry points: fastgemm_gemm, or cblas_ssyrk for a triangle.
  fastgemm_status call(fastgemm_device device = FASTGEMM_DEVICE_DEFAULT) const;

  bool is_right() const { return storage_[kC] == expected_; }
  bool is_untouched() const { return storage_[kC] == original_; }
  void restore();

 private:
  Job job_;
  std::vector<std::byte> storage_[3];
  std::vector<std::byte> original_;
  std::vector<std::byte> expected_;
  FakeDevice* device_ = nullptr;
};

}  // namespace fastgemm::testing
