on_openblas = executable('multiply-on-openblas', 'multiply.c', dependencies: openblas_dep)
on_fastgemm = executable(
  'multiply-on-fastgemm',
  'multiply.c',
  dependencies: openblas_dep.partial_dependency(compile_args: true, includes: true),
  link_with: libfastgemm,
)

foreach size, flags : {'small': [], 'large': ['--gpu']}
  test(
    'linked and preloaded, ' + size,
    python3,
    args: [files('compare_with_openblas.py'), libfastgemm, on_openblas, on_fastgemm, flags],
    env: script_environment,
    suite: size == 'large' ? ['linking', 'gpu'] : 'linking',
    timeout: 300,
  )
endforeach
