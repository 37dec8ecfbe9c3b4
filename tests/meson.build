# A test that needs a GPU exits 77 without one, which Meson counts as skipped.
wanted = get_option('tests').disable_auto_if(meson.is_subproject())
openblas_dep = dependency('openblas', include_type: 'system', required: wanted)
have_doctest = cpp.has_header('doctest/doctest.h', required: wanted)
if not (openblas_dep.found() and have_doctest)
  summary('Tests', wanted.disabled() ? 'not built' : 'not built: they need OpenBLAS and doctest')
  subdir_done()
endif
test_includes = [private_includes, include_directories('.')]
doctest_dep = declare_dependency(
  link_with: static_library(
    'run_tests',
    'support/run_tests.cpp',
    override_options: ['optimization=0'],
  ),
  include_directories: test_includes,
)
doctest_main = files('support/doctest_main.cpp')
bad_blas = shared_module('bad_blas', 'support/bad_blas.c')
python3 = find_program('python3')
script_environment = {'PYTHONPATH': meson.current_source_dir() / 'support'}
# For the long tests, which run side by side. Idle threads would take cores from the others, and
# giving each large matrix back to the system would cost more than checking it.
sharing_environment = {
  'OPENBLAS_NUM_THREADS': '2',
  'OMP_NUM_THREADS': '4',
  'OMP_WAIT_POLICY': 'passive',
  'MALLOC_MMAP_THRESHOLD_': '2000000000',
  'MALLOC_TRIM_THRESHOLD_': '4000000000',
}
long_gpu_test = {'suite': 'gpu', 'timeout': 900, 'priority': 1}

# Kernels, plans and results.
subdir('bench')
subdir('unit')
subdir('conformance')
subdir('emulated')
subdir('gpu')
subdir('accuracy')
subdir('residues')

# The library inside other programs.
subdir('process')
subdir('clients')
subdir('cublas')
subdir('scratch')
subdir('python')
subdir('runtime')
subdir('worker')

# What is shipped.
subdir('abi')
subdir('install')
subdir('linking')
subdir('netlib')
