check_library = find_program('check_library.sh')
foreach soname, each : {
  'libfastgemm.so.0': [libfastgemm, files('exported_symbols.txt')],
  'libfastgemm-cublas.so': [libfastgemm_cublas, files('cublas_symbols.txt')],
}
  test('exported symbols of ' + soname, check_library, args: ['symbols', each], suite: 'abi')
  test('run-time needs of ' + soname, check_library, args: ['needs', each[0], soname], suite: 'abi')
endforeach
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
