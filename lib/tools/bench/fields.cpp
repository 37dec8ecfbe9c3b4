#include "tools/bench/fields.h"

#include <fmt/core.h>

#include "core/text.h"

namespace fastgemm::bench {

std::vector<std::string> split_fields(const std::string& line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && quoted && line[i + 1] == '"') {
      fields.back() += line[i++];
    } else if (line[i] == '"' && (quoted || trimmed(fields.back()).empty())) {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  return fields;
}

void reject(const std::string& name, std::string_view text, const std::string& wanted) {
  throw InputError(name + " is \"" + printable(text) + "\", but must be " + wanted);
}

std::int64_t parse_number(const std::string& name, std::string_view text, std::int64_t least,
                          std::int64_t most) {
  if (const std::optional<std::int64_t> value = parse_int(text, least, most)) return *value;
  reject(name, text, fmt::format("a whole number from {} to {}, in digits alone", least, most));
}

std::string printable(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string result;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_a_character = (byte & 0xc0) == 0x80;
    if (result.size() >= kLongest + (continues_a_character ? 3 : 0)) return result + "...";
    result += byte < ' ' || byte == 0x7f ? '?' : letter;
  }
  return result;
}

std::string csv_field(std::string_view text) {
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

}  // namespace fastgemm::bench
