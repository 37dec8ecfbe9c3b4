foreach name, cases : {
  'the Python package': ['Import', 'Enable', 'NumPy'],
  'the Python package on the GPU': ['NumPyOnTheGpu', 'PyTorch', 'CuPy'],
}
  test(
    name,
    python3,
    args: [files('package_test.py'), command, cases],
    env: script_environment,
    suite: 'CuPy' in cases ? ['python', 'gpu'] : 'python',
    timeout: 200,
  )
endforeach
if not meson.is_subproject()
  test('the wheel', python3, args: [files('wheel_test.py'), meson.project_build_root()], env: script_environment, suite: 'python', timeout: 1500, priority: 1)
endif
