unit = executable(
  'unit',
  'element_test.cpp',
  'main.cpp',
  'plan_cache_test.cpp',
  'planner_test.cpp',
  'shape_file_test.cpp',
  'tile_test.cpp',
  shape_parser,
  include_directories: test_includes,
  override_options: ['optimization=0'],
  link_with: portable_lib,
  dependencies: doctest_dep,
)
test('unit', unit)
