project(
  'fastgemm',
  'c', 'cpp',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>=1.4',
  default_options: [
    'buildtype=release',
    'b_ndebug=if-release',  # or the C++ library's own checks could end the host process
    'c_std=c99',
    'cpp_std=c++20',
    'warning_level=2',
    'libdir=lib',  # Meson may guess lib64, where Debian's loader and CMake do not look
    'pkgconfig.relocatable=true',
  ],
)

fs = import('fs')
prefix = get_option('prefix')
cpp = meson.get_compiler('cpp')
add_project_arguments('-DFASTGEMM_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  add_project_arguments('-Wno-restrict', language: 'cpp')  # wrongly raised by "text" + std::string
endif
# A switch over an enumeration must name every case, so that a new element type cannot slip by.
add_project_arguments('-Werror=switch', language: 'cpp')
public_includes = include_directories('include')
private_includes = include_directories('include', 'lib')
system_deps = [dependency('threads'), dependency('dl')]
# Only the headers: lib/core/fmt.cpp compiles the rest.
fmt = dependency('fmt', version: '>=8', include_type: 'system')
fmt_dep = declare_dependency(
  # From version 12.2 on, <fmt/core.h> declares fmt::format only on request.
  compile_args: fmt.version().version_compare('>=12') ? ['-DFMT_DEPRECATED_HEAVY_CORE'] : [],
  dependencies: fmt.partial_dependency(compile_args: true, includes: true),
)

# pip unpacks a wheel's data into the environment's prefix, which then looks like any installation.
is_wheel = get_option('wheel')
libdir = is_wheel ? get_option('datadir') / 'lib' : get_option('libdir')
includedir = is_wheel ? get_option('datadir') / 'include' : get_option('includedir')
datadir = is_wheel ? get_option('datadir') / 'share' : get_option('datadir')
mandir = is_wheel ? datadir / 'man' : get_option('mandir')
soversion = meson.project_version().split('.')[0]

subdir('lib')
subdir('compat')

preloadable = [
  '-Wl,-z,nodelete',  # exit and fork handlers, the CUDA runtime's too, must outlive a dlclose
  '-Wl,-z,now',  # binding a symbol at its first use takes kilobytes of the caller's stack
  # A program may bring newer ones, which could not be loaded beside the system's.
  '-static-libstdc++',
  '-static-libgcc',
]
version_script = '-Wl,--version-script=' + meson.project_source_root()
library_link_args = [
  preloadable,
  '-Wl,--version-script=' + export_map.full_path(),
  '-Wl,-e,fastgemm_worker_main',  # see lib/worker/process.h
]
libfastgemm = shared_library(
  'fastgemm',
  gpu_objects,
  link_whole: [common_lib, portable_lib, platform_lib, compat_lib],
  dependencies: [system_deps, library_gpu_deps],
  link_args: library_link_args,
  link_depends: [export_map, 'lib/kernels/link_cudart.ld', 'lib/kernels/link_cudart.py'],
  install: true,
  install_dir: libdir,
  # A wheel cannot hold symbolic links.
  kwargs: is_wheel ? {'name_suffix': 'so.' + soversion} : {'version': meson.project_version()},
)
# Apart, so that a program that links both fastgemm and cuBLAS still gets cuBLAS.
libfastgemm_cublas = shared_library(
  'fastgemm-cublas',
  link_whole: cublas_lib,
  link_with: [libfastgemm, common_lib],
  dependencies: system_deps,
  link_args: [preloadable, version_script / 'compat/cublas/exports.map'],
  link_depends: 'compat/cublas/exports.map',
  install: true,
  install_dir: libdir,
  install_rpath: '$ORIGIN',
)
fastgemm_dep = declare_dependency(link_with: libfastgemm, include_directories: public_includes)
meson.override_dependency('fastgemm', fastgemm_dep)

subdir('lib/tools')
wheel_rpath = '$ORIGIN/../lib:$ORIGIN/../data/lib'  # once it is installed, and for auditwheel
command = executable(
  'fastgemm',
  command_sources,
  dependencies: [bench_dep, json_dep],
  link_depends: libfastgemm_cublas,  # which it preloads
  install: true,
  install_rpath: is_wheel ? wheel_rpath : '$ORIGIN' / fs.relative_to(prefix / libdir, prefix / get_option('bindir')),
  build_rpath: is_wheel ? wheel_rpath : '',  # meson-python takes the file from the build folder
  link_args: is_wheel ? ['-static-libstdc++', '-static-libgcc'] : [],
)

install_data(
  'include/fastgemm/cblas.h',
  'include/fastgemm/fastgemm.h',
  'include/fastgemm/fastgemm.hpp',
  install_dir: includedir / 'fastgemm',
  install_tag: 'devel',
)
install_data('LICENSE', 'NOTICE', install_dir: datadir / 'doc/fastgemm', install_tag: 'doc')
install_data('docs/fastgemm.1', install_dir: mandir / 'man1', install_tag: 'man')
description = 'A drop-in for the matrix products of BLAS on NVIDIA GPUs'
if is_wheel
  subdir('compat/python')
else
  import('pkgconfig').generate(libfastgemm, description: description)
endif
subdir('compat/cmake')

subdir('tests')
