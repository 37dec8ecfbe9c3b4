#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace fastgemm::testing {

// What `body` prints on stderr, up to 4 KiB.
template <class Body>
std::string capture_stderr(Body body) {
  const int saved = dup(STDERR_FILENO);
  const int file = memfd_create("stderr", 0);
  dup2(file, STDERR_FILENO);
  body();
  dup2(saved, STDERR_FILENO);
  std::string text(4096, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file, text.data(), 4096, 0), 0)));
  close(file);
  close(saved);
  return text;
}

}  // namespace fastgemm::testing
