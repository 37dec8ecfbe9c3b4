gpu_sources = files('no_gpu.cpp')
cutlass_peer = files('no_cutlass.cpp')
if have_cuda
  gpu_sources = [
    files('gpu.cpp'),
    custom_target(
      input: 'device_data.cu',
      output: 'device_data.o',
      depfile: 'device_data.d',
      command: nvcc_command + gencode['75'],
    ),
  ]
  if get_option('cutlass') != ''
    cutlass_peer = custom_target(
      input: 'cutlass_peer.cu',
      output: 'cutlass_peer.o',
      depfile: 'cutlass_peer.d',
      command: nvcc_command + [
        '-isystem', get_option('cutlass'),
        '-DNDEBUG',
        '-gencode=arch=compute_80,code=[compute_80,sm_90]',
      ],
    )
  endif
endif

bench_lib = static_library(
  'bench',
  '../flags.cpp',
  'bench.cpp',
  'blas_peer.cpp',
  'csv_file.cpp',
  'cublas_peer.cpp',
  'dataset.cpp',
  'fields.cpp',
  'free_memory.cpp',
  'host_workload.cpp',
  'machine.cpp',
  'measure.cpp',
  'mixture.cpp',
  'options.cpp',
  'routines.cpp',
  'shape_cells.cpp',
  'shape_file.cpp',
  'shapes.cpp',
  'table.cpp',
  'timing.cpp',
  gpu_sources,
  cutlass_peer,
  implicit_include_directories: false,
  dependencies: [cuda_headers, gpu_deps, tool_deps, cli11_dep],
  override_options: ['optimization=2'],
)
bench_dep = declare_dependency(link_with: bench_lib, dependencies: tool_deps)
