internal_library = {
  'include_directories': private_includes,
  'gnu_symbol_visibility': 'inlineshidden',
}

# Everything that is the same with a real card, with none, and under the tests' emulation.
portable_lib = static_library(
  'portable',
  'api/native.cpp',
  'core/call.cpp',
  'core/error.cpp',
  'core/problem.cpp',
  'host/blas_library.cpp',
  'host/host_blas.cpp',
  'host/host_gemm.cpp',
  'plan/catalog.cpp',
  'plan/cost_model.cpp',
  'plan/plan_cache.cpp',
  'plan/planner.cpp',
  'plan/workspace.cpp',
  'runtime/binding.cpp',
  'runtime/call_options.cpp',
  'runtime/cards.cpp',
  'runtime/compare/comparison.cpp',
  'runtime/compare/reference.cpp',
  'runtime/compare/summary.cpp',
  'runtime/compare/tally.cpp',
  'runtime/device_gemm.cpp',
  'runtime/dispatch.cpp',
  'runtime/report.cpp',
  'runtime/routing.cpp',
  'runtime/serve.cpp',
  'runtime/settings.cpp',
  'runtime/staging/crew.cpp',
  'runtime/staging/itinerary.cpp',
  'runtime/staging/panel.cpp',
  'runtime/staging/pipeline.cpp',
  'runtime/staging/schedule.cpp',
  'runtime/staging/station.cpp',
  kwargs: internal_library,
)

catalog_source = files('plan/catalog.cpp')
planner_sources = catalog_source + files('core/problem.cpp', 'plan/cost_model.cpp', 'plan/planner.cpp', 'plan/workspace.cpp')

subdir('kernels')

if have_cuda
  platform_sources = [kernel_host_sources, 'cuda/cuda_device.cpp', 'cuda/discovery.cpp']
else
  platform_sources = ['cuda/no_toolkit.cpp']
endif
platform_lib = static_library(
  'platform',
  platform_sources,
  'cuda/probe.cpp',
  dependencies: cuda_headers,
  kwargs: internal_library,
)
