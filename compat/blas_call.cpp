#include "blas_call.h"

#include <dlfcn.h>

#include <cstdio>

#include "runtime/serve.h"

// Weak, so that the linker exports a program's own handler for us, yet none has to exist.
extern "C" __attribute__((weak, visibility("default"))) void xerbla_(const char* name,
                                                                     const int* position,
                                                                     std::size_t name_length);

namespace fastgemm {

void serve_blas(const char* blas_name, const Call& call) {
  const Outcome& outcome = serve(call, nullptr, Surface::blas);
  if (outcome.status == FASTGEMM_SUCCESS) return;
  if (outcome.status == FASTGEMM_INVALID_ARGUMENT) {
    // A library that came after us may have brought one.
    auto* const handler =
        &xerbla_ != nullptr ? &xerbla_
                            : reinterpret_cast<decltype(&xerbla_)>(dlsym(RTLD_DEFAULT, "xerbla_"));
    if (handler != nullptr) {
      // Wide, so that a 64-bit BLAS's handler reads the same number.
      const int position[] = {outcome.blas_position, 0};
      return handler(blas_name, position, 6);
    }
  }
  static_cast<void>(std::fprintf(stderr, "fastgemm: %s\n", outcome.message));
}

}  // namespace fastgemm
