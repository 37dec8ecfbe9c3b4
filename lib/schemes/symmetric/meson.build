scheme_plan_sources += files('lower_half.cpp', 'scheme.cpp')
scheme_run_sources += files('run.cpp')
