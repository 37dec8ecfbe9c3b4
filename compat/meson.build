compat_lib = static_library(
  'compat',
  'blas/batches.cpp',
  'blas/caller.cpp',
  'blas/symbols.cpp',
  'blas/xerbla.cpp',
  kwargs: internal_library,
)
