#include "tools/bench/blas_peer.h"

#include <dlfcn.h>
#include <fastgemm/fastgemm.h>

#include <stdexcept>

#include "tools/bench/problem_of.h"

namespace fastgemm::bench {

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

void BlasPeer::run_routine(Call call) const {
  as_product(call);
  if (!blas_.other_routine(describe(call))) throw std::runtime_error("it has no such routine");
}

void BlasPeer::multiply(const Shape& shape, Element type, const void* a, const void* b,
                        void* c) const {
  Problem problem = problem_of(shape, {"", type, Math::fp32});
  problem.a.data = b;  // a Problem is row-major
  problem.b.data = a;
  problem.c.data = c;
  for_each_part(problem, {1, problem.m, problem.n}, [&](const Problem& one) { blas_.gemm(one); });
}

}  // namespace fastgemm::bench
