scheme_plan_sources += files('real_product.cpp', 'scheme.cpp')
scheme_run_sources += files('run.cpp')
