scheme_plan_sources += files('scheme.cpp', 'steps.cpp')
scheme_run_sources += files('run.cpp')
