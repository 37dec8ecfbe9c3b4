check_library = find_program('check_library.sh')
test('exported symbols', check_library, args: ['symbols', libfastgemm], suite: 'abi')
test('run-time needs', check_library, args: ['needs', libfastgemm], suite: 'abi')
test(
  'struct layouts and constants',
  executable('layout', 'layout.c', include_directories: public_includes),
  suite: 'abi',
)
