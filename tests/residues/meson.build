# The residue scheme's passes, mostly called directly, so that a test can choose the workspace and
# weaken the guard.
residue_cases = static_library(
  'residue_cases',
  'calls_test.cpp',
  'guard_test.cpp',
  'hard_rows.cpp',
  'oracle.cpp',
  'promises_test.cpp',
  'shapes_test.cpp',
  'trial.cpp',
  cpp_args: '-Wno-unknown-pragmas',
  override_options: ['optimization=1'],
  dependencies: [common_dep, doctest_dep, openmp],
)
residue_cases_dep = declare_dependency(link_whole: residue_cases, dependencies: [common_dep, doctest_dep, openmp])

test(
  'plans for residues',
  executable('residue-plans', 'plan_test.cpp', doctest_main, override_options: ['optimization=0'], dependencies: [common_dep, doctest_dep]),
)

residues_emulated = executable('residues-emulated', 'emulated_gpu.cpp', link_whole: emulator, link_with: portable_lib, dependencies: residue_cases_dep)
foreach suite : ['calls', 'guard', 'promises', 'shapes']
  test(f'residues on the emulated GPU: @suite@', residues_emulated, args: '--test-suite=' + suite, env: sharing_environment, timeout: 300)
endforeach

if have_cuda
  foreach name, objects : {'gpu': gpu_objects, 'ptx': ptx_objects}
    program = executable(
      'residues-' + name,
      'real_gpu.cpp',
      objects,
      link_with: [portable_lib, platform_lib],
      build_by_default: name == 'gpu',
      dependencies: [residue_cases_dep, cuda_headers, gpu_deps],
    )
    test(
      name == 'gpu' ? 'residues on the GPU' : 'residues from the PTX for older GPUs',
      program,
      env: sharing_environment + (name == 'gpu' ? {} : {'CUDA_FORCE_PTX_JIT': '1', 'FASTGEMM_TEST_SEEDS': '8'}),
      kwargs: long_gpu_test,
    )
  endforeach
endif
