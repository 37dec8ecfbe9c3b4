// The parts of a call that cuBLAS and cuBLASLt spell alike.
#pragma once

#include "api/offer.h"
#include "cublas/library.h"

namespace fastgemm::cublas {

inline constexpr Objection kInvalid = "arguments that fastgemm refuses";
inline constexpr Objection kOtherTypes = "other types, or pedantic or emulated math";
inline constexpr Objection kOtherVersion = "another version of cuBLAS";
inline constexpr Objection kSmCountTarget = "a multiprocessor count target";

// kOtherType for one that fastgemm lacks.
fastgemm_type type_of(int data_type);

// Gives a value that the library refuses, for an operation that cuBLAS does.
int transpose_of(int operation);

// The cudaDataType of alpha and beta, or -1 if fastgemm does not compute that way with these types.
int scalar_type_of(const Call& call, int compute_type);

// Takes the stream and the math mode from a handle of cuBLAS.
Objection read_handle(const Library& library, Handle handle, Offer& offer, int& pointer_mode);

// Reads scalars on the host, and leaves those on the GPU to the kernel.
Objection set_scalars(Call& call, CallFusion& fusion, const void* alpha, const void* beta,
                      int scalar_type, int pointer_mode);

// Serves the call, or else makes the `original` one.
Status offer_or_pass_on(const Library& library, Offer& offer, FunctionRef<Status> original);

}  // namespace fastgemm::cublas
