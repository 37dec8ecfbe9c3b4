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
