// The BLAS routines that fastgemm takes. The exported symbols, and so the slots that Python's
// enable() redirects, the export map and the choices of FASTGEMM_ROUTINES all come from this table.
//
// The last column is a set of spellings from compat/blas/symbols.inc.
// clang-format off
//      name    in capitals  signature  input  output  spellings
ROUTINE(sgemm,  SGEMM,       GEMM,      F32,   F32,    ALL_AND_BATCHES)
ROUTINE(dgemm,  DGEMM,       GEMM,      F64,   F64,    ALL_AND_BATCHES)
ROUTINE(cgemm,  CGEMM,       GEMM,      C32,   C32,    ALL_AND_BATCHES)
ROUTINE(zgemm,  ZGEMM,       GEMM,      C64,   C64,    ALL_AND_BATCHES)
ROUTINE(hgemm,  HGEMM,       GEMM,      F16,   F16,    PLAIN)
ROUTINE(shgemm, SHGEMM,      GEMM,      F16,   F32,    PLAIN)
ROUTINE(sbgemm, SBGEMM,      GEMM,      BF16,  F32,    PLAIN)
ROUTINE(ssyrk,  SSYRK,       SYRK,      F32,   F32,    ALL)
ROUTINE(dsyrk,  DSYRK,       SYRK,      F64,   F64,    ALL)
#undef ROUTINE
