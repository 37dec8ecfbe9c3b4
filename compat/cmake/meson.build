# Meson's cmake module could write these, but then building would need CMake.
foreach name : ['fastgemm-config.cmake', 'fastgemm-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'major': meson.project_version().split('.')[0],
      'libdir_to_includedir': fs.relative_to(prefix / get_option('includedir'), prefix / get_option('libdir')),
    },
    install_dir: get_option('libdir') / 'cmake/fastgemm',
  )
endforeach
