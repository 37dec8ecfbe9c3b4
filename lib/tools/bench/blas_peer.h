// The CPU's BLAS, called directly, as a peer to measure against.
#pragma once

#include <optional>
#include <string>

#include "host/blas_library.h"
#include "tools/bench/shape.h"

namespace fastgemm::bench {

class BlasPeer {
 public:
  // The one that the library itself uses, if it finds any. `requested` is FASTGEMM_HOST_BLAS.
  static std::optional<BlasPeer> load(const std::string& requested);

  explicit BlasPeer(const BlasLibrary& library)
      : path_(library.path()),
        sgemm_(library.fortran_symbol("sgemm")),
        dgemm_(library.fortran_symbol("dgemm")) {}

  const char* path() const { return path_; }
  bool has_fp64() const { return dgemm_ != nullptr; }

  void multiply(const Shape& shape, const float* a, const float* b, float* c) const;
  void multiply(const Shape& shape, const double* a, const double* b, double* c) const;

 private:
  const char* path_;
  void* sgemm_;
  void* dgemm_;
};

}  // namespace fastgemm::bench
