scheme_plan_sources += files('layout.cpp', 'scheme.cpp')
scheme_run_sources += files('run.cpp')
