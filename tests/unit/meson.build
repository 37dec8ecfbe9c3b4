unit = executable(
  'unit',
  'element_test.cpp',
  'plan_cache_test.cpp',
  'planner_test.cpp',
  'tile_test.cpp',
  include_directories: test_includes,
  override_options: ['optimization=0'],
  link_with: [doctest_main, portable_lib],
  dependencies: doctest_dep,
)
test('unit', unit)
