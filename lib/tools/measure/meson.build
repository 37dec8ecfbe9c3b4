executable('fastgemm-overhead', 'overhead.cpp', dependencies: tool_deps)
executable('fastgemm-small-calls', 'small_calls.cpp', dependencies: tool_deps)
if have_cuda
  executable(
    'fastgemm-cublas-calls',
    'cublas_calls.cpp',
    include_directories: include_directories('../../../compat'),
    dependencies: [tool_deps, cuda_headers, gpu_deps],
  )
endif
