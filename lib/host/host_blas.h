// The CPU's BLAS, behind private handles. Sizes and leading dimensions must fit 32 bits, and every
// problem must read its inputs.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "core/problem.h"
#include "core/routine_table.h"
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
    return in_same_library(routine(Signature::GEMM, Element::f32), function);
  }

  bool has_gemm(Element type) const { return routine(Signature::GEMM, type) != nullptr; }

  // The limit on its threads as it stands now, if it has threads and tells.
  std::optional<int> threads() const;

  // While it lives, a library that would use every core leaves one free. Such a library gives each
  // thread an equal share, so one thread that has to share its core holds up all the others.
  class SpareCore {
   public:
    explicit SpareCore(const HostBlas& blas);
    SpareCore(const SpareCore&) = delete;
    SpareCore& operator=(const SpareCore&) = delete;
    ~SpareCore();

   private:
    const HostBlas& blas_;
    int lowered_to_ = 0;
    int before_ = 0;
  };

  // One product of a type that BLAS has. An operand is conjugate only if BLAS transposes it too.
  void gemm(const Problem& problem) const;

  // These return false, having done nothing, if the library has no such routine.
  bool other_routine(const Problem& problem) const;  // for a triangle or a structure
  bool sgemm_batch(const Problem& problem) const;
  bool gemm_16_bit(const Problem& problem) const;

 private:
  using Int = std::int64_t;  // as for FortranGemm
  using CblasGemm = void(int layout, int transa, int transb, Int m, Int n, Int k, float alpha,
                         const void* a, Int lda, const void* b, Int ldb, float beta, void* c,
                         Int ldc);
  using CblasBatch = void(int layout, const int* transa, const int* transb, const Int* m,
                          const Int* n, const Int* k, const float* alpha, const void** a,
                          const Int* lda, const void** b, const Int* ldb, const float* beta,
                          const void** c, const Int* ldc, Int groups, const Int* group_sizes);

  static void call_row_major(CblasGemm* gemm, const Problem& problem);

  void* routine(Signature signature, Element type) const;

  std::array<void*, kRoutines.size()> routines_{};
  int (*count_threads_)() = nullptr;
  void (*set_threads_)(int) = nullptr;     // for the whole process
  int (*set_own_threads_)(int) = nullptr;  // for the calling thread; returns the setting before
  CblasGemm* f16_gemm_ = nullptr;
  CblasGemm* bf16_gemm_ = nullptr;
  CblasBatch* sgemm_batch_ = nullptr;
  const char* description_ = "built-in loop";
};

}  // namespace fastgemm
