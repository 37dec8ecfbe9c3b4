demo = executable(
  'fastgemm-demo',
  'demo.cpp',
  include_directories: test_includes,
  dependencies: [fastgemm_dep, system_deps],
)
test('demo', demo, suite: 'demo', timeout: 120)
