#include "tools/bench/shape_file.h"

#include <algorithm>
#include <optional>
#include <sstream>

#include "core/text.h"
#include "tools/bench/fields.h"
#include "tools/bench/shapes.h"

namespace fastgemm::bench {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 20;
// Not plain "data": people's files have such columns for their own notes, which are passed over.
constexpr const char* kDataColumn = "fastgemm_data";

struct Header {
  char separator;
  std::vector<std::string> names;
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
    Header header{separator, split_fields(line, separator)};
    std::ranges::transform(header.names, header.names.begin(), column_name);
    const auto count = [&](const char* name) { return std::ranges::count(header.names, name); };
    if (count("m") == 0 || count("n") == 0 || count("k") == 0) continue;
    for (const char* name : {"group", "transa", "transb", "m", "n", "k", "batch", kDataColumn}) {
      if (count(name) > 1) throw InputError(where + "two columns are named " + name);
    }
    return header;
  }
  return std::nullopt;
}

std::optional<Shape> parse_row(const Header& header, const std::string& line,
                               const std::string& where) {
  std::vector<std::string> fields = split_fields(line, header.separator);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  if (fields.empty() || line.starts_with('#')) return std::nullopt;
  if (fields.size() > header.names.size()) {
    throw InputError(where + "it has more fields than the header; write 1024, not 1,024");
  }
  fields.resize(header.names.size());
  const auto field = [&](const char* name, const std::string& if_absent) {
    const auto found = std::ranges::find(header.names, name);
    return found == header.names.end() ? if_absent : fields[found - header.names.begin()];
  };
  const ShapeText defaults;
  Shape shape =
      make_shape(where, field("group", kDefaultGroup),
                 {field("transa", defaults.transa), field("transb", defaults.transb),
                  field("m", ""), field("n", ""), field("k", ""), field("batch", defaults.batch)});
  if (const std::string data = field(kDataColumn, ""); !data.empty()) {
    const std::vector<Dataset> datasets = parse_datasets(where + kDataColumn, data);
    if (datasets.size() != 1) reject(where + kDataColumn, data, "a name or mixed:SEED");
    shape.data = datasets[0];
  }
  return shape;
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

}  // namespace

std::vector<Shape> read_shapes(std::istream& file) {
  std::istringstream lines(plain_text(file));
  std::optional<Header> header;
  std::vector<Shape> shapes;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::string where = "line " + std::to_string(number) + ": ";
    if (!header) {  // whatever stands above it is a title
      header = parse_header(line, where);
    } else if (const std::optional<Shape> shape = parse_row(*header, line, where)) {
      if (shapes.size() == kMostShapes) {
        throw InputError(where + "a file may have at most " + std::to_string(kMostShapes) +
                         " shapes");
      }
      shapes.push_back(*shape);
    }
  }
  if (!header) throw InputError("no line names the columns m, n and k");
  if (shapes.empty()) throw InputError("there is no shape below the header");
  return shapes;
}

}  // namespace fastgemm::bench
