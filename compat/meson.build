compat_lib = static_library(
  'compat',
  'batch_symbols.cpp',
  'blas_call.cpp',
  'gemm_symbols.cpp',
  'syrk_symbols.cpp',
  kwargs: internal_library,
)

compat_includes = [private_includes, include_directories('.')]
subdir('bench')

# The command reads settings, tallies and plans with the library's own code, which the library hides.
internals_lib = static_library(
  'internals',
  objects: portable_lib.extract_objects(
    planner_sources,
    'core/error.cpp',
    'host/blas_library.cpp',
    'runtime/compare/summary.cpp',
    'runtime/compare/tally.cpp',
    'runtime/settings.cpp',
  ),
)
bench_dep = declare_dependency(
  link_with: [bench_lib, internals_lib],
  include_directories: compat_includes,
  dependencies: system_deps,
)
command_sources = files(
  'command/arguments.cpp',
  'command/compare.cpp',
  'command/launch.cpp',
  'command/main.cpp',
)
