scheme_plan_sources += files('cost_model.cpp', 'kernel_scheme.cpp', 'layout.cpp', 'tuning.cpp')
scheme_run_sources += files('launches.cpp')
