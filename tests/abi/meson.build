check_library = find_program('check_library.sh')
test('exported symbols', check_library, args: ['symbols', libfastgemm], suite: 'abi')
test('run-time needs', check_library, args: ['needs', libfastgemm], suite: 'abi')
test(
  'struct layouts and constants',
  executable('layout', 'layout.c', include_directories: public_includes),
  suite: 'abi',
)

released_program = executable('released-program', 'released_program.c', link_with: libfastgemm)
foreach place : ['cpu', 'gpu']
  test(
    'a program of the first release on the ' + place,
    python3,
    args: [files('release_test.py'), command, released_program, place],
    env: script_environment,
    suite: place == 'gpu' ? ['abi', 'gpu'] : 'abi',
    timeout: 120,
  )
endforeach
