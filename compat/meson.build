compat_lib = static_library(
  'compat',
  'blas/batches.cpp',
  'blas/caller.cpp',
  'blas/symbols.cpp',
  'blas/xerbla.cpp',
  'python/array_product.cpp',
  'python/jump_slots.cpp',
  'python/matmul.cpp',
  'python/session.cpp',
  kwargs: internal_library,
)
cublas_lib = static_library(
  'cublas_names',
  'cublas/environment.cpp',
  'cublas/gemm.cpp',
  'cublas/library.cpp',
  'cublas/lt_defaults.cpp',
  'cublas/lt_matmul.cpp',
  'cublas/symbols.cpp',
  'cublas/translate.cpp',
  'cublas/workspaces.cpp',
  kwargs: internal_library,
)
