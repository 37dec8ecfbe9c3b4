# Plain programs, which meet the library only through LD_PRELOAD.
plain_c = {
  'include_directories': test_includes,
  'c_args': '-D_GNU_SOURCE',
  'override_options': ['c_std=gnu11'],
}
libm = cpp.find_library('m')
process_cases = [
  executable('host-cases', 'host_cases.c', dependencies: [openblas_dep.partial_dependency(compile_args: true, includes: true), libm, system_deps], kwargs: plain_c),
  executable('plugin-cases', 'plugin_cases.c', dependencies: system_deps, kwargs: plain_c),
  shared_module('stub_blas', 'tiny_blas.c', c_args: '-DSTUB'),
  shared_module('own_sgemm', 'own_sgemm.c'),
  shared_module('slow_blas', 'slow_blas.c', kwargs: plain_c),
]
tiny_blas = {}
foreach bits : ['32', '64']
  tiny_blas += {bits: shared_library('tiny_blas_' + bits, 'tiny_blas.c', c_args: f'-DINT=int@bits@_t')}
endforeach
foreach name, variant : {'32': ['32', 'sgemm_'], '64': ['64', 'sgemm_'], 'bare': ['32', 'sgemm']}
  process_cases += shared_module(
    'plugin_' + name,
    'plugin.c',
    c_args: ['-DINT=int@0@_t'.format(variant[0]), '-DNAME=' + variant[1]],
    link_with: tiny_blas[variant[0]],
  )
endforeach
if have_cuda
  process_cases += [
    executable(
      'cuda-cases',
      'cuda_cases.cpp',
      include_directories: test_includes,
      dependencies: [cuda_headers, gpu_deps, system_deps],
    ),
    shared_module(
      'limited_gpu',
      'limited_gpu.c',
      c_args: '-D_GNU_SOURCE',
      dependencies: [cuda_headers, system_deps],
      override_options: ['optimization=2'],
    ),
  ]
endif

foreach name, cases : {'': 'Cpu', ' on the GPU': 'Gpu', ', and its speed on the GPU': 'GpuSpeed'}
  test(
    'the process' + name,
    python3,
    args: [files('process_test.py'), libfastgemm, meson.current_build_dir(), cases],
    depends: process_cases,
    env: script_environment,
    suite: cases == 'Cpu' ? 'process' : ['process', 'gpu'],
    is_parallel: cases != 'GpuSpeed',
    priority: cases == 'GpuSpeed' ? -1 : 0,
    timeout: 400,
  )
endforeach

generic_blas = cpp.find_library('blas', required: false, disabler: true)
random_program = executable(
  'random-program',
  'random_program.c',
  dependencies: [generic_blas, libm, system_deps],
  export_dynamic: true,
  kwargs: plain_c,
)
foreach blas : ['openblas', 'netlib', 'blis']
  foreach device : ['auto', 'gpu']
    test(
      f'random programs over @blas@, device @device@',
      python3,
      args: [files('differential_test.py'), libfastgemm, random_program, blas, device],
      env: script_environment,
      suite: device == 'gpu' ? ['process', 'gpu'] : 'process',
      timeout: 600,
    )
  endforeach
endforeach
