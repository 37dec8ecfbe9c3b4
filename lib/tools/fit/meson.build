cost_model = shared_module('fastgemm-cost-model', 'cost_model.cpp', dependencies: common_dep)
