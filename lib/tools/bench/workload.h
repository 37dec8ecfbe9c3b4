// One shape's matrices, with the exact result to check against.
#pragma once

#include <functional>

#include "tools/bench/elements.h"

namespace fastgemm::bench {

using Multiply = std::function<void(const void* a, const void* b, void* c)>;

class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  // Runs it once into a C full of NaN, and compares every element with FP64.
  virtual Deviation check(const Multiply& multiply, const Tolerance& tolerance) = 0;

  // Microseconds for each of `calls` calls in a row.
  virtual double time(const Multiply& multiply, int calls) = 0;
};

}  // namespace fastgemm::bench
