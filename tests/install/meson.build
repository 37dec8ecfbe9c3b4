if meson.is_subproject()
  subdir_done()  # these would install the parent project
endif

foreach check, suites : {
  'files': [],
  'notices': [],
  'unmodified_cuda_runtime': [],
  'pkg_config': [],
  'cmake': [],
  'dist_and_wrap': [],
  'cblas_header': [],
  'fortran_example': [],
  'numpy_example': [],
  'pytorch_example': ['gpu'],
  'cupy_example': ['gpu'],
  'streams_example': ['gpu'],
}
  test(
    check.replace('_', ' '),
    python3,
    args: [
      files('check_install.py'), check,
      '--build', meson.project_build_root(),
      '--version', meson.project_version(),
      have_cuda ? ['--cuda', cuda_root] : [],
      '--meson', find_program('meson').full_path(),
    ],
    depends: [libfastgemm, command],
    env: script_environment,
    suite: ['install'] + suites,
    timeout: 1200,
  )
endforeach

test(
  'the commands in the docs',
  python3,
  args: [files('docs_test.py'), meson.project_build_root()],
  depends: [libfastgemm, command],
  env: script_environment,
  suite: 'install',
  timeout: 300,
)
