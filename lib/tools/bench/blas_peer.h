// The CPU's BLAS, called directly, as a peer to measure against.
#pragma once

#include <optional>
#include <string>

#include "host/host_blas.h"
#include "tools/bench/shape.h"

namespace fastgemm::bench {

class BlasPeer {
 public:
  // The one that the library itself uses, if it finds any. `requested` is FASTGEMM_HOST_BLAS.
  static std::optional<BlasPeer> load(const std::string& requested);

  explicit BlasPeer(const BlasLibrary& library) : blas_(library) {}

  const char* path() const { return blas_.description(); }
  bool has(Element type) const { return blas_.has_gemm(type); }

  void multiply(const Shape& shape, Element type, const void* a, const void* b, void* c) const;
  void run_routine(Call call) const;

 private:
  HostBlas blas_;
};

}  // namespace fastgemm::bench
