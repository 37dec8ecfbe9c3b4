executable(
  'fastgemm-overhead',
  'measure/overhead.cpp',
  include_directories: private_includes,
  dependencies: [fastgemm_dep, system_deps],
)
