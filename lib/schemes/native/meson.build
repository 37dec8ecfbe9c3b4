scheme_plan_sources += files('kernel_scheme.cpp', 'layout.cpp')
scheme_run_sources += files('launches.cpp')
