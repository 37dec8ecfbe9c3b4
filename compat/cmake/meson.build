# Meson's cmake module could write these, but then building would need CMake.
foreach name : ['fastgemm-config.cmake', 'fastgemm-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'major': soversion,
      'libdir_to_includedir': fs.relative_to(prefix / includedir, prefix / libdir),
    },
    install_dir: libdir / 'cmake/fastgemm',
    install_tag: 'devel',
  )
endforeach
