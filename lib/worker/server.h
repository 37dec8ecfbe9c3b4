// The worker's side of a mailbox.
#pragma once

#include "worker/mailbox.h"

namespace fastgemm::worker {

// The one that the user named; failing that, one by the process's rank; or else kCurrentDevice.
int choose_gpu(const Orders& orders, int gpus);

// Starts the GPU, and carries out commands until the program is gone. A worker that is a thread of
// the program shares its context. Any other leaves alone a GPU that takes only one process.
void serve(Mailbox& mailbox, bool is_in_program) noexcept;

}  // namespace fastgemm::worker
