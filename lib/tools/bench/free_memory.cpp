#include "tools/bench/free_memory.h"

#include <algorithm>
#include <fstream>
#include <limits>

namespace fastgemm::bench {

std::int64_t free_host_bytes(const std::string& root) {
  std::int64_t bytes = std::numeric_limits<std::int64_t>::max();
  std::int64_t number = 0;
  std::ifstream machine(root + "/proc/meminfo");
  for (std::string word; machine >> word;) {
    if (word == "MemAvailable:" && machine >> number) bytes = number << 10;
  }

  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::string top = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    const char* const limit = unified ? "/memory.max" : "/memory.limit_in_bytes";
    // The limit may be on any group above this one.
    std::string group = line.substr(line.find(':', line.find(':') + 1) + 1) + "/";
    while (group.find('/') != std::string::npos) {
      group.erase(group.rfind('/'));
      if (std::ifstream(std::string(top).append(group).append(limit)) >> number) {
        bytes = std::min(bytes, number);
      }
    }
  }
  return bytes;
}

}  // namespace fastgemm::bench
