// The worker as a process. Its program is this very library, which the dynamic loader can run, so
// there is no other file to find.
#pragma once

namespace fastgemm::worker {

// Starts a worker on the mailbox in this file, and returns its process ID. Throws an Error if the
// system refuses.
//
// It is no child of the program's, so it sends no SIGCHLD and `wait` does not find it. It has none
// of the program's files, and neither its terminal nor its signals. It runs on the calling
// thread's cores.
int start_process(int shared_file);

}  // namespace fastgemm::worker
