scheme_plan_sources += files('cut.cpp', 'scheme.cpp')
scheme_run_sources += files('run.cpp', 'run_passes.cpp')
