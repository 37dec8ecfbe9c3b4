executable('fastgemm-overhead', 'overhead.cpp', dependencies: tool_deps)
executable('fastgemm-small-calls', 'small_calls.cpp', dependencies: tool_deps)
