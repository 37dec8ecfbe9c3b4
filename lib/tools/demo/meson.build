demo = executable('fastgemm-demo', 'demo.cpp', dependencies: tool_deps)
