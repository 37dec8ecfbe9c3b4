compat_lib = static_library(
  'compat',
  'batch_symbols.cpp',
  'blas_call.cpp',
  'gemm_symbols.cpp',
  'syrk_symbols.cpp',
  kwargs: internal_library,
)

# The command reads settings and tallies with the library's own code, which the library hides.
command_parts = declare_dependency(
  sources: files(
    'command/arguments.cpp',
    'command/compare.cpp',
    'command/launch.cpp',
    'command/main.cpp',
  ),
  objects: portable_lib.extract_objects(
    'core/error.cpp',
    'plan/catalog.cpp',
    'runtime/compare/summary.cpp',
    'runtime/compare/tally.cpp',
    'runtime/settings.cpp',
  ),
  include_directories: private_includes,
  dependencies: system_deps,
)
