// The driver, if the process has already loaded it. Nothing here loads or starts it, so a program
// that makes only small calls on ordinary memory never pays for CUDA.
//
// The few functions are declared by hand, so that a build without the toolkit can still tell a
// device pointer from one that the CPU may follow.
#pragma once

#include "cuda/device.h"

namespace fastgemm {

struct Driver {
  // From cuda.h.
  static constexpr int kNotStarted = 3;
  static constexpr int kNoContext = 201;
  static constexpr int kInCallback = 800;
  static constexpr int kCaptureImplicit = 906;

  int (*pointer_attributes)(unsigned count, const int* attributes, void** values,
                            const void* pointer);
  int (*is_capturing)(Stream stream, int* status);
  int (*synchronize)(Stream stream);
  int (*exchange_capture_mode)(int* mode);
  int (*count_gpus)(int* count);
  int (*primary_context_state)(int gpu, unsigned* flags, int* is_active);
  int (*retain_primary_context)(void** context, int gpu);
  int (*release_primary_context)(int gpu);
  int (*gpu_of_context)(int* gpu);
  int (*set_context)(void* context);
};

// Null if it is not loaded. This takes no lock, except about once a millisecond until it is.
const Driver* loaded_driver();

}  // namespace fastgemm
