# nvcc is driven directly rather than as a Meson language, because each file has its own targets and
# ptxas's notes have to be read.

# Each file's oldest target. '90a' runs on Hopper alone.
kernel_files = {
  'wgmma/f16': '90a',
  'wgmma/bf16': '90a',
  'wgmma/tf32': '90a',
  'wgmma/f16x3': '90a',
  'wgmma/tf32_direct': '90a',
  'wgmma/f16x3_direct': '90a',
  'wgmma/bf16x6': '90a',
  'wgmma/bf16x6_staged': '90a',
  'wgmma/repair': '90a',
  'residues/wgmma_products': '90a',
  'simt/plain': '75',
  'simt/deep': '75',
  'simt/dot': '75',
  'simt/f32': '75',
  'simt/f16': '75',
  'simt/bf16': '75',
  'mma/f16': '80',
  'mma/bf16': '80',
  'mma/tf32': '80',
  'mma/f64': '80',
  'mma/f16x3': '80',
  'mma/bf16x6': '80',
  'mma/repair': '80',
  'thin/f32': '80',
  'thin/f16': '80',
  'thin/bf16': '80',
  'thin/tf32': '80',
  'thin/bf16x6': '80',
  'staged/sixteen_bit': '80',
  'staged/bf16x6': '80',
  'wmma/f16': '75',
  'wmma/bf16': '80',
  'wmma/tf32': '80',
  'f16x3/split_pass': '80',
  'residues/fallback': '80',
  'residues/guard': '80',
  'residues/mma_products': '80',
  'residues/rebuild': '80',
  'residues/split': '80',
  'residues/summarize': '80',
  'triangles/small_triangle': '75',
  'triangles/redo_non_finite': '75',
  'triangles/squares': '75',
  'passes/complex': '75',
  'passes/judge': '75',
  'passes/mirror': '75',
  'passes/rate_probe': '75',
  'passes/reduce': '75',
  'passes/repack': '75',
}
plan_runner_source = scheme_run_sources
kernel_host_sources = plan_runner_source + files('launch.cpp', 'wgmma/tensor_map.cpp')
gpu_objects = []
gpu_deps = []
library_gpu_deps = []
cuda_headers = []

nvcc_names = get_option('nvcc') != '' ? get_option('nvcc') : ['nvcc', '/usr/local/cuda/bin/nvcc']
nvcc = find_program(nvcc_names, required: get_option('cuda'))
have_cuda = false
if nvcc.found()
  release = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  have_cuda = get_option('cuda').require(
    release.version_compare('>=12.8'),
    error_message: 'CUDA 12.8 or later is needed, but nvcc is ' + release,
  ).allowed()
endif
if not have_cuda
  summary('GPU kernels', 'none: built without a CUDA toolkit (12.8 or later), so every call runs on the CPU')
  subdir_done()
endif

nvcc_script = find_program('nvcc.sh')
cuda_root = run_command(nvcc_script, 'root', nvcc, check: true).stdout().strip()
cuda_library_dirs = [cuda_root / 'lib64', cuda_root / 'lib']
cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])
gpu_deps = [cpp.find_library('cudart_static', dirs: cuda_library_dirs), cpp.find_library('rt')]

# link_cudart.py says why the library has a linker of its own.
configure_file(
  input: 'link_cudart.py',
  output: 'ld.bfd',
  configuration: {'LINKER': run_command(cpp.cmd_array(), '-print-prog-name=ld.bfd', check: true).stdout().strip()},
)
library_gpu_deps = declare_dependency(
  dependencies: gpu_deps,
  link_args: ['-fuse-ld=bfd', '-B' + meson.current_build_dir(), '-Wl,-T,' + meson.current_source_dir() / 'link_cudart.ld'],
)

gpu_targets = get_option('gpu_targets')
with_ptx = get_option('ptx').allowed()
if gpu_targets == ['all']
  gpu_targets = ['75', '80', '86', '89', '90', '100', '120']
elif gpu_targets == ['present']
  present = run_command(nvcc_script, 'gpus', nvcc, check: true).stdout().split()
  gpu_targets = []
  foreach target : present
    gpu_targets += target == 'unknown' ? [] : [target]
  endforeach
  gpu_targets = gpu_targets == [] ? ['90'] : gpu_targets
  with_ptx = get_option('ptx').disable_auto_if('unknown' not in present).allowed()
endif
summary(
  'GPU kernels',
  'machine code for sm_@0@, @1@'.format(
    ', sm_'.join(gpu_targets),
    with_ptx ? 'PTX for other GPUs from sm_75 on' : 'and none for other GPUs (-Dptx=enabled adds PTX for them)',
  ),
)

# nvcc's flags for a file, by its oldest target. The front end runs once for each virtual target, and
# the source tells only 75, 80 and 90 apart.
gencode = {'90a': ['-gencode=arch=compute_90a,code=sm_90a']}
ptx_gencode = {}
foreach oldest : ['75', '80']
  flags = []
  foreach target : gpu_targets
    virtual = target.to_int() >= 90 ? '90' : {'7': '75', '8': '80'}[target[0]]
    flags += target.to_int() >= oldest.to_int() ? [f'-gencode=arch=compute_@virtual@,code=sm_@target@'] : []
  endforeach
  ptx_gencode += {oldest: [f'-gencode=arch=compute_@oldest@,code=compute_@oldest@']}
  gencode += {oldest: with_ptx or flags == [] ? ptx_gencode[oldest] + flags : flags}
endforeach

# Relative, so that ccache serves a copy of the checkout too.
source_root = fs.relative_to(meson.project_source_root(), meson.global_build_root())
nvcc_command = [
  nvcc_script, 'compile', nvcc,
  '-ccbin', cpp.cmd_array()[-1],
  '-std=c++20', '-O3', '--expt-relaxed-constexpr', '-Xfatbin=-compress-all',
  '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wno-unknown-pragmas',
  '-I' + source_root / 'include',
  '-I' + source_root / 'lib',
  '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
]
if get_option('werror')
  nvcc_command += ['--Werror=all-warnings']
endif

# `ptx_objects` have PTX whatever the options say, for the tests of the paths for older GPUs.
ptx_objects = []
foreach name, oldest : kernel_files
  stem = name.underscorify()
  object = custom_target(input: name + '.cu', output: stem + '.o', depfile: stem + '.d', command: nvcc_command + gencode[oldest])
  gpu_objects += object
  ptx_objects += with_ptx or oldest == '90a' ? object : custom_target(
    input: name + '.cu',
    output: stem + '_ptx.o',
    depfile: stem + '_ptx.d',
    command: nvcc_command + ptx_gencode[oldest],
  )
endforeach
