// Every BLAS symbol that the library exports. The file that includes this one defines what to do
// with each of three kinds, whose arguments are (symbol, routine, form of arguments, spelling):
//
//   SYMBOL    an ordinary one
//   BARE      one that a program may well use for a function of its own
//   DECLARED  a second name, with fastgemm_ in front, which fastgemm/cblas.h declares
// clang-format off
#define PLAIN(name, CAPITALS, signature)                                 \
  SYMBOL(  name##_,                 name, FORTRAN_##signature, plain)    \
  SYMBOL(  cblas_##name,            name, CBLAS_##signature,   plain)    \
  DECLARED(cblas_##name,            name, CBLAS_##signature,   plain)

#define ALL(name, CAPITALS, signature)                                   \
  SYMBOL(  name##_,                 name, FORTRAN_##signature, plain)    \
  BARE(    name,                    name, FORTRAN_##signature, plain)    \
  BARE(    CAPITALS,                name, FORTRAN_##signature, plain)    \
  SYMBOL(  name##_64_,              name, FORTRAN_##signature, suffixed) \
  BARE(    name##_64,               name, FORTRAN_##signature, suffixed) \
  BARE(    CAPITALS##_64,           name, FORTRAN_##signature, suffixed) \
  SYMBOL(  scipy_##name##_64_,      name, FORTRAN_##signature, numpy)    \
  SYMBOL(  scipy_##name##_,         name, FORTRAN_##signature, scipy)    \
  SYMBOL(  cblas_##name,            name, CBLAS_##signature,   plain)    \
  SYMBOL(  cblas_##name##64_,       name, CBLAS_##signature,   suffixed) \
  SYMBOL(  cblas_##name##_64,       name, CBLAS_##signature,   suffixed) \
  SYMBOL(  scipy_cblas_##name##64_, name, CBLAS_##signature,   numpy)    \
  SYMBOL(  scipy_cblas_##name,      name, CBLAS_##signature,   scipy)

#define ALL_AND_BATCHES(name, CAPITALS, signature)                       \
  ALL(name, CAPITALS, signature)                                         \
  SYMBOL(  cblas_##name##_batch,         name, CBLAS_GROUPS,   plain)    \
  SYMBOL(  cblas_##name##_batch_strided, name, CBLAS_STRIDED,  plain)

#define ROUTINE(name, CAPITALS, signature, input, output, SPELLINGS) SPELLINGS(name, CAPITALS, signature)
#include "core/routines.inc"

// From oneMKL.
SYMBOL(  cblas_gemm_f16f16f32,      shgemm, CBLAS_GEMM,    plain)
SYMBOL(  cblas_gemm_bf16bf16f32,    sbgemm, CBLAS_GEMM,    plain)
DECLARED(cblas_sgemm_batch,         sgemm,  CBLAS_GROUPS,  plain)
DECLARED(cblas_sgemm_batch_strided, sgemm,  CBLAS_STRIDED, plain)
