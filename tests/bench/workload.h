// One shape's matrices on the card, with the exact result to check against.
#pragma once

#include <functional>

#include "bench/cublas_peer.h"
#include "bench/device_data.h"
#include "bench/resources.h"

namespace fastgemm::bench {

using Multiply = std::function<void(const void* a, const void* b, void* c)>;

class Workload {
 public:
  Workload(const Shape& shape, Element type, testing::Data data, const CublasPeer& peer);

  // Runs it once into a C full of NaN, and compares every element with FP64.
  Deviation check(const Multiply& multiply, Math math);

  // Microseconds for each of `calls` calls in a row. Each takes the next copy of the matrices, and
  // the copies add up to more than the L2 cache.
  double time(const Multiply& multiply, int calls);

 private:
  void call(const Multiply& multiply, std::int64_t copy) const;

  Shape shape_;
  Element type_;
  std::int64_t a_bytes_;
  std::int64_t b_bytes_;
  std::int64_t copy_bytes_;
  std::int64_t copies_;
  std::int64_t next_copy_ = 0;
  DeviceArray<std::byte> matrices_;
  DeviceArray<double> exact_;
  DeviceArray<double> magnitudes_;
  Event start_;
  Event stop_;
};

}  // namespace fastgemm::bench
