internal_library = {
  'dependencies': fmt_dep,
  'include_directories': private_includes,
  'gnu_symbol_visibility': 'inlineshidden',
}

subdir('schemes')

# The layers that keep no state. The tools and the tests link them too.
common_lib = static_library(
  'common',
  'core/binding.cpp',
  'core/call.cpp',
  'core/cores.cpp',
  'core/fmt.cpp',
  'core/fork.cpp',
  'core/image.cpp',
  'core/loader.cpp',
  'core/message.cpp',
  'core/problem.cpp',
  'core/stack.cpp',
  'diagnostics/compare/summary.cpp',
  'diagnostics/compare/tally.cpp',
  'diagnostics/usage/reasons.cpp',
  'diagnostics/usage/report.cpp',
  'host/blas_library.cpp',
  'host/host_blas.cpp',
  'kernels/catalog.cpp',
  'plan/gpu_profile.cpp',
  'plan/cublas_model.cpp',
  'plan/kernel_filter.cpp',
  'plan/plan_cache.cpp',
  'plan/planner.cpp',
  'plan/scheme.cpp',
  'routines/lowering.cpp',
  'runtime/cpu_share.cpp',
  'runtime/settings.cpp',
  scheme_plan_sources,
  kwargs: internal_library,
)
common_dep = declare_dependency(
  link_with: common_lib,
  include_directories: private_includes,
  dependencies: [fmt_dep, system_deps],
)

# The rest of what is the same with a real GPU, with none, and under the tests' emulation.
portable_lib = static_library(
  'portable',
  'api/entry.cpp',
  'api/level3.cpp',
  'api/matmul.cpp',
  'api/native.cpp',
  'api/offer.cpp',
  'cuda/driver.cpp',
  'cuda/stream_timer.cpp',
  'diagnostics/compare/gpu_comparison.cpp',
  'diagnostics/compare/comparison.cpp',
  'diagnostics/compare/dense_product.cpp',
  'diagnostics/compare/reference.cpp',
  'diagnostics/info.cpp',
  'diagnostics/log.cpp',
  'diagnostics/process_tally.cpp',
  'diagnostics/usage/call_meter.cpp',
  'host/host_gemm.cpp',
  'plan/offered_plan.cpp',
  'runtime/call_options.cpp',
  'runtime/caller_blas.cpp',
  'runtime/device_gemm.cpp',
  'runtime/execute.cpp',
  'runtime/gpu_staging.cpp',
  'runtime/host_memory.cpp',
  'runtime/lower_on_host.cpp',
  'runtime/offered_gemm.cpp',
  'runtime/offload_policy.cpp',
  'runtime/operand_location.cpp',
  'runtime/runtime.cpp',
  'runtime/supervisor.cpp',
  'scratch/graph_blocks.cpp',
  'scratch/idle_thread.cpp',
  'scratch/scratch.cpp',
  'scratch/stream_blocks.cpp',
  'staging/buffers.cpp',
  'staging/pipeline.cpp',
  'staging/schedule.cpp',
  'staging/submatrix.cpp',
  'staging/thread_pool.cpp',
  'staging/transfer_queue.cpp',
  'worker/connection.cpp',
  'worker/mailbox.cpp',
  'worker/portable_plan.cpp',
  'worker/process.cpp',
  'worker/remote_device.cpp',
  'worker/server.cpp',
  kwargs: internal_library,
)

subdir('kernels')

if have_cuda
  platform_sources = [
    kernel_host_sources,
    'cuda/cuda_device.cpp',
    'cuda/cuda_scratch.cpp',
    'cuda/discovery.cpp',
    'cuda/memory_pool.cpp',
  ]
else
  platform_sources = ['cuda/no_toolkit.cpp']
endif
platform_lib = static_library(
  'platform',
  platform_sources,
  'cuda/probe.cpp',
  kwargs: internal_library + {'dependencies': [fmt_dep, cuda_headers]},
)
