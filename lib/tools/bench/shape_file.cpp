#include "tools/bench/shape_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "core/text.h"
#include "tools/bench/fields.h"
#include "tools/bench/shape_cells.h"
#include "tools/bench/shapes.h"

namespace fastgemm::bench {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 20;
// Not plain "data": people's files have such columns for their own notes, which are passed over.
constexpr const char* kDataColumn = "fastgemm_data";
constexpr std::array kColumns{"group", "transa", "transb", "m", "n", "k", "batch", kDataColumn};

struct Header {
  char separator;
  std::vector<std::string> titles;  // as written
  std::vector<std::string> names;

  bool has(const std::string& name) const { return std::ranges::count(names, name) != 0; }
};

// A line below a header, by the names of its columns.
struct Row {
  std::string where;
  std::map<std::string, std::string> cells;

  std::string cell(const std::string& name, const std::string& if_absent = "") const {
    return cells.contains(name) ? cells.at(name) : if_absent;
  }
};

// "Trans A" and "trans_a" are transa: a column that went unnoticed would change the shapes.
std::string column_name(const std::string& text) {
  std::string name = normalised(text);
  std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  if (name == "batchcount" || name == "batchsize" || name == "batches") return "batch";
  return name == "fastgemmdata" ? kDataColumn : name;
}

std::optional<Header> parse_header(const std::string& line, const std::string& where) {
  for (const char separator : {',', ';', '\t', '|'}) {
    Header header{separator, split_fields(line, separator), {}};
    for (const std::string& title : header.titles) header.names.push_back(column_name(title));
    if (!header.has("m") || !header.has("n") || !header.has("k")) continue;
    for (const char* name : kColumns) {
      if (std::ranges::count(header.names, name) > 1)
        throw InputError(where + "two columns are named " + name);
    }
    return header;
  }
  return std::nullopt;
}

std::optional<Row> parse_row(const Header& header, const std::string& line,
                             const std::string& where) {
  std::vector<std::string> fields = split_fields(line, header.separator);
  // A spreadsheet's error starts like a comment.
  const bool starts_with_error =
      fields.size() > 1 && is_spreadsheet_error(fields[0]) &&
      line.find_first_not_of(std::string{'#', header.separator}) != std::string::npos;
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  if (fields.empty() || (line.starts_with('#') && !starts_with_error)) return std::nullopt;
  if (fields.size() > header.names.size()) {
    throw InputError(where + "it has more fields than the header; write 1024, not 1,024");
  }
  fields.resize(header.names.size());
  Row row{where, {}};
  for (std::size_t i = 0; i < fields.size(); ++i) row.cells[header.names[i]] = fields[i];
  return row;
}

bool has_no_digit(const std::string& text) {
  return text.find_first_of("0123456789") == std::string::npos;
}

// A spreadsheet's row of units below the header, or of totals, which is no valid shape.
bool is_annotation(const Row& row, bool is_first) {
  const std::array sizes{row.cell("m"), row.cell("n"), row.cell("k")};
  if (std::ranges::all_of(sizes, &std::string::empty)) return true;
  if (is_first && std::ranges::all_of(sizes, has_no_digit))
    return std::ranges::none_of(sizes, is_spreadsheet_error);
  const bool is_incomplete = std::ranges::any_of(sizes, has_no_digit) ||
                             row.cell("transa", "N").empty() || row.cell("batch", "1").empty();
  return is_incomplete && std::ranges::any_of(row.cells, [](const auto& cell) {
           const std::string word = column_name(cell.second);
           return word.find("total") != std::string::npos || word == "sum" || word == "average" ||
                  word == "mean";
         });
}

Shape shape_in(const Row& row, const std::string& batch_column) {
  const ShapeText defaults;
  const auto size = [&](const std::string& name, const std::string& if_absent = "") {
    return in_plain_digits(row.where + name, row.cell(name, if_absent));
  };
  Shape shape =
      make_shape(row.where, row.cell("group", kDefaultGroup),
                 {row.cell("transa", defaults.transa), row.cell("transb", defaults.transb),
                  size("m"), size("n"), size("k"), size(batch_column, defaults.batch)});
  if (const std::string data = row.cell(kDataColumn); !data.empty()) {
    const std::vector<Dataset> datasets = parse_datasets(row.where + kDataColumn, data);
    if (datasets.size() != 1) reject(row.where + kDataColumn, data, "a name or mixed:SEED");
    shape.data = datasets[0];
  }
  return shape;
}

// B is the usual name for a batch beside M, N and K, unless it stands beside A or holds no counts.
std::string find_batch_column(const Header& header, const std::vector<Row>& rows) {
  const auto is_count = [](const Row& row) {
    return parse_int(row.cell("b"), 1, INT32_MAX) || is_spreadsheet_error(row.cell("b"));
  };
  return !header.has("batch") && !header.has("a") && std::ranges::all_of(rows, is_count) ? "b"
                                                                                         : "batch";
}

// Such a column may have been meant to change the shapes.
void note_ignored_columns(const Header& header, const std::vector<Row>& rows,
                          const std::string& batch_column, std::vector<std::string>& notes) {
  for (std::size_t i = 0; i < header.names.size(); ++i) {
    const std::string& name = header.names[i];
    const auto could_matter = [&](const Row& row) {
      const std::string text = normalised(row.cell(name));
      return !text.empty() &&
             (text.find_first_not_of("0123456789.,e+-") == std::string::npos ||
              (text.size() <= 2 && text.find_first_not_of("nt") == std::string::npos));
    };
    if (std::ranges::count(kColumns, name) == 0 && name != batch_column &&
        std::ranges::any_of(rows, could_matter)) {
      notes.push_back(fmt::format("the column \"{}\" is ignored", printable(header.titles[i])));
    }
  }
}

// Drops a byte-order mark, and ends every line with LF.
std::string plain_text(std::istream& file) {
  std::string raw;
  for (char letter = 0; file.get(letter); raw += letter) {
    if (raw.size() == kLargestFile) throw InputError("a shape file may have at most 1 MiB");
  }
  if (file.bad()) throw InputError("it cannot be read as a file");
  if (raw.find('\0') != std::string::npos) {
    throw InputError("the file is UTF-16 or not text; save it as CSV in UTF-8");
  }
  std::string text;
  for (std::size_t i = raw.starts_with("\xef\xbb\xbf") ? 3 : 0; i < raw.size(); ++i) {
    if (raw[i] != '\r' || raw[i + 1] != '\n') text += raw[i] == '\r' ? '\n' : raw[i];
  }
  return text;
}

// A file may hold several tables, one after the other.
struct Table {
  Header header;
  std::vector<Row> rows;
};

}  // namespace

ShapeFile read_shapes(std::istream& file) {
  std::istringstream lines(plain_text(file));
  ShapeFile result;
  std::vector<Table> tables;
  std::vector<Shape> logged;
  std::size_t count = 0;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::string where = fmt::format("line {}: ", number);
    if (line.starts_with("fastgemm: ")) {
      add_logged_shape(line, where, logged);
    } else if (std::optional<Header> header = tables.empty() || !line.starts_with('#')
                                                  ? parse_header(line, where)
                                                  : std::nullopt) {
      if (tables.empty()) logged.clear();  // whatever stands above the first header is a title
      tables.push_back({*std::move(header), {}});
    } else if (const std::optional<Row> row =
                   tables.empty() ? std::nullopt : parse_row(tables.back().header, line, where)) {
      if (is_annotation(*row, tables.back().rows.empty())) {
        result.notes.push_back(where + "it is no shape, and is passed over");
      } else {
        tables.back().rows.push_back(*row);
        ++count;
      }
    }
    if (count + logged.size() > kMostShapes) {
      throw InputError(fmt::format("{}a file may have at most {} shapes", where, kMostShapes));
    }
  }
  for (const auto& [header, rows] : tables) {
    const std::string batch_column = find_batch_column(header, rows);
    note_ignored_columns(header, rows, batch_column, result.notes);
    for (const Row& row : rows) result.shapes.push_back(shape_in(row, batch_column));
  }
  result.shapes.insert(result.shapes.end(), logged.begin(), logged.end());
  if (result.shapes.empty()) {
    throw InputError(tables.empty() ? "no line names the columns m, n and k"
                                    : "there is no shape below the header");
  }
  return result;
}

}  // namespace fastgemm::bench
