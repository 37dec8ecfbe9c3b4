#include "core/message.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <string_view>

namespace fastgemm {

void print_formatted(fmt::string_view format, fmt::format_args values) noexcept {
  constexpr std::string_view kPrefix = "fastgemm: ";
  std::array<char, 1024> line;
  char* end = std::ranges::copy(kPrefix, line.data()).out;
  end = fmt::vformat_to_n(end, line.size() - kPrefix.size() - 1, format, values).out;
  *end++ = '\n';
  static_cast<void>(
      std::fwrite(line.data(), 1, static_cast<std::size_t>(end - line.data()), stderr));
}

bool is_first(Warning warning) noexcept {
  static std::atomic<unsigned> given{0};
  const unsigned bit = 1U << static_cast<unsigned>(warning);
  return (given.fetch_or(bit) & bit) == 0;
}

}  // namespace fastgemm
