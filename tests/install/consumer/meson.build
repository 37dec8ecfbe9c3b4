# A user's project, not a part of ours. The test adds subprojects/fastgemm.wrap.
project('consumer', 'c', 'cpp', default_options: ['cpp_std=c++17'])
fastgemm = dependency('fastgemm')
executable('cblas_routines', 'cblas_routines.c', dependencies: fastgemm)
executable('typed_calls', 'typed_calls.cpp', dependencies: fastgemm)
