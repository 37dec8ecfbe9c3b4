// The cores that the process may run on.
#pragma once

#include <sched.h>

namespace fastgemm {

// Not just the calling thread's: under OMP_PROC_BIND each thread is bound to one.
cpu_set_t process_cores();

// Binds all threads of a process.
void bind_process(pid_t process, const cpu_set_t& cores);

}  // namespace fastgemm
