# Debian keeps the testers in libblas-test, beside netlib's own libblas.
multiarch = run_command(cpp.cmd_array(), '-print-multiarch', check: false).stdout().strip()
testers = '/usr/lib' / multiarch / 'blas'

foreach device : ['cpu', 'gpu']
  foreach letter : ['s', 'd', 'c', 'z']
    test(
      'netlib testers for @0@ on the @1@'.format(letter, device),
      python3,
      args: [files('run_testers.py'), libfastgemm, testers, '--device', device, '--types', letter],
      env: script_environment,
      suite: device == 'gpu' ? ['netlib', 'gpu'] : 'netlib',
      timeout: 300,
      priority: device == 'gpu' ? 1 : 0,
    )
  endforeach
endforeach

# Preloaded, it takes the testers' arrays for memory of the emulated GPU.
emulated_library = shared_library(
  'fastgemm-emulated',
  link_whole: [common_lib, portable_lib, compat_lib, emulator],
  dependencies: [harness_dep, system_deps],
  link_args: library_link_args,
  link_depends: export_map,
  build_by_default: false,
)
foreach letter : ['s', 'd', 'c', 'z']
  test(
    'netlib testers for @0@ on the emulated GPU'.format(letter),
    python3,
    args: [files('run_testers.py'), emulated_library, testers, '--device', 'emulated', '--types', letter],
    env: script_environment,
    suite: 'netlib',
    timeout: 600,
  )
endforeach
test(
  'netlib testers for s on a BLAS that has only gemm',
  python3,
  args: [files('run_testers.py'), libfastgemm, testers, '--types', 's', '--host-blas', gathering_blas],
  env: script_environment,
  suite: 'netlib',
  timeout: 300,
)

foreach caller : ['lapack', 'pblas']
  foreach device, library : {'cpu': libfastgemm, 'emulated': emulated_library, 'gpu': libfastgemm}
    test(
      '@0@ testers on the @1@'.format(caller, device == 'emulated' ? 'emulated GPU' : device),
      python3,
      args: [files('run_callers.py'), library, '/usr/lib' / multiarch, caller, '--device', device],
      env: script_environment,
      suite: device == 'gpu' ? ['netlib', 'gpu'] : 'netlib',
      timeout: 900,
    )
  endforeach
endforeach
