// The cores that the process may run on.
#pragma once

#include <sched.h>

namespace fastgemm {

// Not just the calling thread's: under OMP_PROC_BIND each thread is bound to one.
cpu_set_t process_cores();

}  // namespace fastgemm
