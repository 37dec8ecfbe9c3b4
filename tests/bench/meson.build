bench_parts = executable(
  'bench-parts',
  'data_test.cpp',
  'judging_test.cpp',
  'shape_file_test.cpp',
  doctest_main,
  override_options: ['optimization=0'],
  dependencies: [bench_dep, doctest_dep, fastgemm_dep],
)
test('parts of the benchmark', bench_parts, suite: ['bench', 'sanitize'], timeout: 120)

foreach place : ['cpu', 'gpu']
  test(
    'fastgemm bench on the ' + place,
    python3,
    args: [files('bench_test.py'), command, bad_blas, place],
    env: script_environment,
    suite: place == 'gpu' ? ['bench', 'gpu'] : 'bench',
    timeout: 180,
  )
endforeach

test(
  'the fitter',
  python3,
  args: [files('fit_test.py'), meson.project_build_root()],
  depends: cost_model,
  env: script_environment,
  suite: 'bench',
  timeout: 120,
)
