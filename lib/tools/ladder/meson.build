if not have_cuda
  subdir_done()
endif

ladder_kernels = []
foreach name : ['first_steps', 'peaks']
  ladder_kernels += custom_target(
    input: name + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: nvcc_command + [
      '-gencode=arch=compute_80,code=compute_80',
      '-gencode=arch=compute_90a,code=sm_90a',
    ],
  )
endforeach

executable(
  'fastgemm-ladder',
  'main.cpp',
  ladder_kernels,
  dependencies: [bench_dep, cuda_headers, gpu_deps],
)
