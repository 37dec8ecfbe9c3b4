# What only the wheel holds. Nothing goes to platlib, so that one wheel serves every Python.
import('python').find_installation(pure: true).install_sources(
  'fastgemm/__init__.py',
  'fastgemm/__main__.py',
  'fastgemm/_frameworks.py',
  'fastgemm/_library.py',
  'fastgemm/_matmul.py',
  'fastgemm/_session.py',
  'fastgemm/py.typed',
  subdir: 'fastgemm',
)
foreach name, folder : {'libfastgemm.so': libdir, 'fastgemm.pc': libdir / 'pkgconfig'}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {'version': meson.project_version(), 'soversion': soversion, 'description': description},
    install_dir: folder,
    install_tag: 'devel',
  )
endforeach
