// The CPU's BLAS, behind a private handle.
#pragma once

#include <string>

#include "core/problem.h"

namespace fastgemm {

class HostBlas {
 public:
  // Takes the library that `requested` names; failing that one that the program has loaded, so that
  // no second pool of threads starts; failing that OpenBLAS; failing that a plain loop.
  explicit HostBlas(const std::string& requested);

  // A path, or "built-in loop".
  const std::string& description() const { return description_; }

  // One FP32 product that reads its inputs, with leading dimensions that fit 32 bits.
  void sgemm(const Problem& problem) const;

 private:
  // The integers are 64-bit, which on a little-endian machine also suits a 32-bit BLAS.
  using Sgemm = void(const char* transa, const char* transb, const std::int64_t* m,
                     const std::int64_t* n, const std::int64_t* k, const float* alpha,
                     const float* a, const std::int64_t* lda, const float* b,
                     const std::int64_t* ldb, const float* beta, float* c, const std::int64_t* ldc,
                     std::size_t transa_length, std::size_t transb_length);

  // Returns why the library was not taken, or "" if it was.
  std::string adopt(const char* library, int open_flags);

  Sgemm* sgemm_ = nullptr;
  std::string description_ = "built-in loop";
};

}  // namespace fastgemm
