# Each client is built by its test, as a user would build it, and skipped if what it needs is missing.
foreach client : [
  'numpy', 'scipy', 'kmeans', 'pytorch', 'debian_numpy', 'r', 'octave',
  'sgetrf', 'sgeqrf', 'eigen', 'fortran', 'fortran_64', 'pdgemm',
]
  foreach device : ['cpu', 'gpu']
    test(
      '@0@ on the @1@'.format(client, device),
      python3,
      args: [files('run_client.py'), command, client, '--device', device],
      env: script_environment,
      suite: device == 'gpu' ? ['clients', 'gpu'] : 'clients',
      timeout: 180,
    )
  endforeach
endforeach

old_driver = shared_module('old_driver', 'old_driver.c')
foreach name, cases : {
  'the command': ['Run', 'Summary', 'Help', 'HostBlas', 'Compare'],
  'the command with an unusable driver': ['UnusableGpu'],
  'the command on the GPU': ['RealGpu'],
}
  test(
    name,
    python3,
    args: [files('command_test.py'), command, bad_blas, old_driver, cases],
    depends: process_cases,
    env: script_environment,
    suite: 'RealGpu' in cases ? ['clients', 'gpu'] : 'clients',
    timeout: 120,
  )
endforeach

test('demo', demo, suite: 'demo', timeout: 120)
