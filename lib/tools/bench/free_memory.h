// Linux grants more memory than it has and kills the process later, so ask before allocating.
#pragma once

#include <cstdint>
#include <string>

namespace fastgemm::bench {

// What the machine has available, or less if a control group, such as a job's, sets a limit.
// `root` stands before /proc and /sys.
std::int64_t free_host_bytes(const std::string& root = "");

}  // namespace fastgemm::bench
