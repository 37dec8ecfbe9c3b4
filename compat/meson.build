export_map = custom_target(
  input: 'exports.map.in',
  output: 'exports.map',
  command: [
    cpp.cmd_array(), '-E', '-P', '-xc', '@INPUT@', '-o', '@OUTPUT@',
    '-I', meson.project_source_root() / 'lib',
  ],
  depend_files: ['blas/symbols.inc', '../lib/core/routines.inc'],
)
compat_lib = static_library(
  'compat',
  'blas/batches.cpp',
  'blas/caller.cpp',
  'blas/symbols.cpp',
  'blas/xerbla.cpp',
  'loader/load_hook.cpp',
  'loader/other_routines.cpp',
  'loader/own_names.cpp',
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
  'cublas/lookup.cpp',
  'cublas/lt_defaults.cpp',
  'cublas/lt_matmul.cpp',
  'cublas/preferences.cpp',
  'cublas/symbols.cpp',
  'cublas/translate.cpp',
  'cublas/workspaces.cpp',
  kwargs: internal_library,
)
