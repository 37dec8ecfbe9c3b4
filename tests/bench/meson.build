shape_parser = files('shapes.cpp')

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
  catalog_source,
  device_data,
  include_directories: test_includes,
  dependencies: [fastgemm_dep, cublas_peer],
)
