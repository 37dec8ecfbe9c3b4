foreach name, cases : {
  'the Python package': [files('cases.py'), 'Import', 'Enable', 'NumPy', 'AnotherGpu'],
  'the Python package under PyTorch\'s recorders': [files('cases.py'), 'Recorders'],
  'names are bound as without fastgemm': [files('binding_cases.py')],
  'lookups with dlsym, and the summary': [files('lookup_cases.py')],
  'JAX on the GPU': [files('gpu_clients.py'), 'Jax'],
  'lookups and summaries on the GPU': [files('gpu_clients.py'), 'InJuliasStyle', 'Summary'],
  'the Python package on the GPU': [files('cases.py'), 'NumPyOnTheGpu', 'PyTorch', 'CuPy'],
}
  test(
    name,
    python3,
    args: [files('package_test.py'), command, cases],
    env: script_environment,
    suite: name.endswith('GPU') ? ['python', 'gpu'] : 'python',
    is_parallel: not name.startswith('JAX'),  # which takes most of the GPU's memory
    timeout: 300,
  )
endforeach
if not meson.is_subproject()
  test('the wheel', python3, args: [files('wheel_test.py'), meson.project_build_root()], env: script_environment, suite: 'python', timeout: 1500, priority: 1)
endif
