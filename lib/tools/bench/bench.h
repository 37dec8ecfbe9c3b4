// `fastgemm bench`.
#pragma once

#include <span>
#include <string>

namespace fastgemm::bench {

std::string help_text();

// Returns 0 if every shape was measured and right, 1 if not, and 2 for a mistake in the input.
int run(std::span<char*> words);

}  // namespace fastgemm::bench
