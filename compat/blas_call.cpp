#include "blas_call.h"

#include <dlfcn.h>

#include <cstdio>

// Weak, so that the linker exports a program's own handler for us, yet none has to exist.
extern "C" __attribute__((weak, visibility("default"))) void xerbla_(const char* name,
                                                                     const int* position,
                                                                     std::size_t name_length);

namespace fastgemm {

bool Caller::serve(const char* blas_name, Call& call) const {
  call.any_size = binding_.wide();
  const Outcome& outcome = fastgemm::serve(call, nullptr, Surface::blas, binding_);
  if (outcome.status == FASTGEMM_SUCCESS) return true;
  report(blas_name, outcome);
  return false;
}

void report(const char* blas_name, const Outcome& failure) {
  if (failure.status == FASTGEMM_INVALID_ARGUMENT && blas_name != nullptr) {
    // A library that came after us may have brought one.
    auto* const handler =
        &xerbla_ != nullptr ? &xerbla_
                            : reinterpret_cast<decltype(&xerbla_)>(dlsym(RTLD_DEFAULT, "xerbla_"));
    if (handler != nullptr) {
      // Wide, so that a 64-bit BLAS's handler reads the same number.
      const int position[] = {failure.blas_position, 0};
      return handler(blas_name, position, 6);
    }
  }
  static_cast<void>(std::fprintf(stderr, "fastgemm: %s\n", failure.message));
}

}  // namespace fastgemm
