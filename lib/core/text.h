// Words as people type them: any letter case, with spaces around.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace fastgemm {

constexpr std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

// Trimmed and in lower case, whatever the process's locale.
inline std::string normalised(std::string_view text) {
  std::string result(trimmed(text));
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

// Digits alone, with an optional minus sign.
template <class Int>
std::optional<Int> parse_int(std::string_view text, Int least, Int most) {
  Int number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole = error == std::errc() && rest == text.data() + text.size();
  return whole && number >= least && number <= most ? std::optional(number) : std::nullopt;
}

}  // namespace fastgemm
