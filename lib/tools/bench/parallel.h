// A loop over up to 16 threads.
#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "core/integer.h"

namespace fastgemm::bench {

template <class Body>
void for_each_in_parallel(std::int64_t count, const Body& body,
                          std::int64_t least_share = 1 << 16) {
  const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  const std::int64_t share = std::max(least_share, ceil_div(count, threads));
  std::vector<std::future<void>> parts;
  for (std::int64_t first = 0; first < count; first += share) {
    parts.push_back(std::async([&body, first, end = std::min(count, first + share)] {
      for (std::int64_t i = first; i < end; ++i) body(i);
    }));
  }
  for (std::future<void>& part : parts) part.get();
}

}  // namespace fastgemm::bench
