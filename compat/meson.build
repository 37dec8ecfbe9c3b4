compat_lib = static_library(
  'compat',
  'blas_call.cpp',
  'gemm_symbols.cpp',
  kwargs: internal_library,
)
