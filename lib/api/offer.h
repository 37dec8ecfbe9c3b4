// How libfastgemm-cublas.so offers the library a program's call to cuBLAS. This is private to the
// two libraries, which must come from one build.
#pragma once

#include "core/call.h"
#include "core/function_ref.h"
#include "runtime/offered_gemm.h"

namespace fastgemm {

inline constexpr fastgemm_type kOtherType = -1;

// Asking cuBLAS about its handles takes time, so an offer is completed in steps, as far as needed.
struct Offer {
  const char* version = FASTGEMM_VERSION;
  std::size_t size = sizeof(Offer);

  // At first only its name, types, sizes, matrices and leading dimensions need be right.
  Call call;
  bool allows_tf32 = false;
  Objection objection = nullptr;
  Stream stream = nullptr;
  bool may_be_xla = false;
  // The workspace given to cuBLAS, but only if no call that could run at once has it too. PyTorch
  // gives one to all of its graphs.
  std::span<std::byte> own_workspace{};

  FunctionRef<Objection> complete{};  // sets the rest
  FunctionRef<Objection> verify{};    // the slowest checks, if any, just before the call is served
  FunctionRef<bool> run_cublas{};     // for a comparison; returns whether it succeeded
};

}  // namespace fastgemm

// Whether a small product may go to cuBLAS without an offer, which would slow it by a tenth.
extern "C" FASTGEMM_API bool fastgemm_private_waives_offer() noexcept;

// Returns whether the call was queued. If not, the caller must give it to cuBLAS.
extern "C" FASTGEMM_API bool fastgemm_private_offer(fastgemm::Offer& offer) noexcept;
