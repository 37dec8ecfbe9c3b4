// The CPU's BLAS, behind private handles. Sizes and leading dimensions must fit 32 bits, and every
// problem must read its inputs.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "core/problem.h"
#include "host/blas_library.h"

namespace fastgemm {

class HostBlas {
 public:
  HostBlas() = default;  // a plain loop
  explicit HostBlas(const BlasLibrary& library);

  // Takes the library that `requested` names; failing that the caller's own; failing that one that
  // the program has loaded, so that no second pool of threads starts; failing that OpenBLAS. Each
  // must first get a small product right.
  static HostBlas choose(const char* requested, const std::optional<BlasLibrary>& callers,
                         Spelling spelling);

  // A path, or "built-in loop".
  const char* description() const { return description_; }

  bool shares_library_with(const void* function) const {
    return in_same_library(gemms_[0], function);
  }

  bool has_gemm(Element type) const { return gemms_[static_cast<std::size_t>(type)] != nullptr; }

  // One product of a type that BLAS has. An operand is conjugate only if BLAS transposes it too.
  void gemm(const Problem& problem) const;

  // These return false, having done nothing, if the library has no such routine.
  bool syrk(const Problem& problem, Triangle triangle) const;
  bool sgemm_batch(const Problem& problem) const;
  bool gemm_16_bit(const Problem& problem) const;

 private:
  using Int = std::int64_t;  // as for FortranGemm
  using Syrk = void(const char* uplo, const char* trans, const Int* n, const Int* k,
                    const void* alpha, const void* a, const Int* lda, const void* beta, void* c,
                    const Int* ldc, std::size_t uplo_length, std::size_t trans_length);
  using CblasGemm = void(int layout, int transa, int transb, Int m, Int n, Int k, float alpha,
                         const void* a, Int lda, const void* b, Int ldb, float beta, void* c,
                         Int ldc);
  using CblasBatch = void(int layout, const int* transa, const int* transb, const Int* m,
                          const Int* n, const Int* k, const float* alpha, const void** a,
                          const Int* lda, const void** b, const Int* ldb, const float* beta,
                          const void** c, const Int* ldc, Int groups, const Int* group_sizes);

  static void call_row_major(CblasGemm* gemm, const Problem& problem);

  std::array<void*, kElements.size()> gemms_{};  // by type
  std::array<void*, kElements.size()> syrks_{};
  CblasGemm* f16_gemm_ = nullptr;
  CblasGemm* bf16_gemm_ = nullptr;
  CblasBatch* sgemm_batch_ = nullptr;
  const char* description_ = "built-in loop";
};

}  // namespace fastgemm
