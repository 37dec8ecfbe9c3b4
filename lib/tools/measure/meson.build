executable('fastgemm-overhead', 'overhead.cpp', dependencies: tool_deps)
