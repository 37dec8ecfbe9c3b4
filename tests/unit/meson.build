unit = executable(
  'unit',
  'element_test.cpp',
  'offered_plan_test.cpp',
  'plan_cache_test.cpp',
  'planner_test.cpp',
  'tile_test.cpp',
  doctest_main,
  override_options: ['optimization=0'],
  link_with: portable_lib,
  dependencies: [common_dep, doctest_dep],
)
test('unit', unit)
test(
  'a new element type must be handled',
  python3,
  args: [files('new_element_type_test.py'), cpp.cmd_array()[-1]],
  timeout: 120,
)
