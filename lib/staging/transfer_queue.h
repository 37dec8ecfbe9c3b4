// A schedule as one list of transfers for threads to take in order:
//
//   upload 0, upload 1, download 0, upload 2, download 1, ...
//
// So the GPU multiplies step s while step s - 1 returns and step s + 1 arrives. A transfer only
// ever waits for earlier ones, so any number of threads, even one, gets through the list.
#pragma once

#include <vector>

#include "staging/buffers.h"
#include "staging/schedule.h"
#include "staging/submatrix.h"

namespace fastgemm {

enum class Route : std::uint8_t {
  none,      // nothing moves; the transfer only holds its step's place in the order
  buffered,  // through a pair's pinned buffer
  direct,
};

struct Transfer {
  bool upload;
  Route route;
  std::size_t step;
  std::size_t matrix;
  Chunk chunk;
  std::size_t place = 0;  // of a download, among those that move something
  bool done = false;
};

struct TransferQueue {
  std::vector<Submatrix> matrices;
  std::vector<Transfer> transfers;
  int threads = 1;  // that the buffered transfers can keep busy
};

TransferQueue make_transfer_queue(const Problem& problem, const Schedule& schedule,
                                  const StagingBuffers& buffers, int most_threads);

}  // namespace fastgemm
