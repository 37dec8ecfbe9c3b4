shape_parser = files('shapes.cpp')

planner_lib = static_library('planner', planner_sources, include_directories: private_includes)
executable('fastgemm-fit', 'fit.cpp', shape_parser, include_directories: test_includes, link_with: planner_lib)

cublas = have_cuda ? cpp.find_library('cublas', dirs: cuda_library_dirs, required: false) : disabler()
if not cublas.found()
  subdir_done()
endif

device_data = custom_target(
  input: 'device_data.cu',
  output: 'device_data.o',
  depfile: 'device_data.d',
  command: nvcc_command + [
    '-I' + meson.project_source_root() / 'tests',
    '-gencode=arch=compute_75,code=[compute_75,sm_90]',
  ],
)

cutlass_peer = 'no_cutlass.cpp'
if get_option('cutlass') != ''
  cutlass_peer = custom_target(
    input: 'cutlass_peer.cu',
    output: 'cutlass_peer.o',
    depfile: 'cutlass_peer.d',
    command: nvcc_command + [
      '-I' + meson.project_source_root() / 'tests',
      '-isystem', get_option('cutlass'),
      '-DNDEBUG',
      '-gencode=arch=compute_80,code=[compute_80,sm_90]',
    ],
  )
endif

cublas_peer = declare_dependency(
  sources: files('cublas_peer.cpp'),
  dependencies: [cublas, cuda_headers, gpu_deps, system_deps],
)

executable(
  'fastgemm-bench',
  'main.cpp',
  'options.cpp',
  'results.cpp',
  'workload.cpp',
  shape_parser,
  cutlass_peer,
  device_data,
  link_with: planner_lib,
  include_directories: test_includes,
  dependencies: [fastgemm_dep, cublas_peer],
)
