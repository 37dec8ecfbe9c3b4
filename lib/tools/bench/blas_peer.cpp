#include "tools/bench/blas_peer.h"

#include <dlfcn.h>
#include <fastgemm/fastgemm.h>

namespace fastgemm::bench {
namespace {

template <class T>
void call_gemm(void* routine, const Shape& shape, const T* a, const T* b, T* c) {
  const T one = 1;
  const T zero = 0;
  const std::int64_t lda = shape.lda();
  const std::int64_t ldb = shape.ldb();
  for (std::int64_t i = 0; i < shape.batch; ++i) {
    reinterpret_cast<FortranGemm<T>*>(routine)(
        shape.transa ? "T" : "N", shape.transb ? "T" : "N", &shape.m, &shape.n, &shape.k, &one,
        a + i * shape.m * shape.k, &lda, b + i * shape.n * shape.k, &ldb, &zero,
        c + i * shape.m * shape.n, &shape.m, 1, 1);
  }
}

}  // namespace

std::optional<BlasPeer> BlasPeer::load(const std::string& requested) {
  // One product makes the library choose a BLAS and load it, and say what is wrong with a request.
  fastgemm_options on_cpu{};
  on_cpu.size = sizeof on_cpu;
  on_cpu.device = FASTGEMM_DEVICE_CPU;
  const float one = 1;
  float result = 0;
  fastgemm_sgemm(FASTGEMM_COL_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_NO_TRANS, 1, 1, 1, 1, &one, 1,
                 &one, 1, 0, &result, 1, &on_cpu);

  std::optional<BlasLibrary> library;
  if (!requested.empty()) {
    library = in_any_spelling(Spelling::plain, [&](Spelling spelling) {
      return BlasLibrary::open(requested.c_str(), RTLD_NOLOAD, spelling);
    });
  }
  if (!library)
    library = in_any_spelling(Spelling::plain, [](Spelling spelling) {
      return BlasLibrary::first_loaded(spelling, [](const BlasLibrary&) { return true; });
    });
  return library ? std::optional<BlasPeer>(*library) : std::nullopt;
}

void BlasPeer::multiply(const Shape& shape, const float* a, const float* b, float* c) const {
  call_gemm(sgemm_, shape, a, b, c);
}

void BlasPeer::multiply(const Shape& shape, const double* a, const double* b, double* c) const {
  call_gemm(dgemm_, shape, a, b, c);
}

}  // namespace fastgemm::bench
