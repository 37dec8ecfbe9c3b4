# Each folder adds what plans to the first list, and what launches kernels to the second.
scheme_plan_sources = files('schemes.cpp')
scheme_run_sources = files('run_plan.cpp')
foreach line : fs.read('list.inc').splitlines()
  if line.startswith('SCHEME(')
    subdir(line.split('(')[1].split(')')[0])
  endif
endforeach
