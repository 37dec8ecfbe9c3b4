// The user's text on its way in and out: lists, numbers, table cells and CSV fields.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "tools/flags.h"

namespace fastgemm::bench {

// A mistake on the command line or in a shape file.
using InputError = tools::UsageError;

// Splits at `separator`, outside double quotes, and trims each field.
std::vector<std::string> split_fields(const std::string& line, char separator);

// Throws an InputError that says what `name` is and must be.
[[noreturn]] void reject(const std::string& name, std::string_view text, const std::string& wanted);

// The place of `word` among the names in `table`.
template <class Table, class NameOf = std::identity>
std::size_t index_in(const Table& table, const std::string& flag, const std::string& word,
                     NameOf name_of = {}) {
  std::string valid;
  for (std::size_t i = 0; i < table.size(); ++i) {
    const std::string_view name = std::invoke(name_of, table[i]);
    if (name == normalised(word)) return i;
    valid += (i == 0 ? "" : ", ") + std::string(name);
  }
  reject(flag, word, "one of " + valid);
}

std::int64_t parse_number(const std::string& name, std::string_view text, std::int64_t least,
                          std::int64_t most);

// Short, and with nothing that a terminal would obey.
std::string printable(std::string_view text);

// Quoted, and with an apostrophe before what a spreadsheet would take for a formula.
std::string csv_field(std::string_view text);

}  // namespace fastgemm::bench
