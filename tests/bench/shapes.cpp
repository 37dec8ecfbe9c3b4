#include "bench/shapes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <stdexcept>

#include "core/call.h"
#include "core/text.h"

namespace fastgemm::bench {
namespace {

struct Header {
  char separator;
  std::map<std::string, std::size_t> columns;
};

std::optional<Header> parse_header(const std::string& line) {
  for (const char separator : {',', ';', '\t', '|'}) {
    Header header{separator, {}};
    std::size_t index = 0;
    for (const std::string& name : split_fields(line, separator)) {
      header.columns.emplace(normalised(name), index++);
    }
    if (header.columns.contains("m") && header.columns.contains("n") &&
        header.columns.contains("k")) {
      return header;
    }
  }
  return std::nullopt;
}

class Row {
 public:
  Row(const Header& header, const std::string& line, int number)
      : header_(header), fields_(split_fields(line, header.separator)), number_(number) {}

  bool blank() const {
    return std::all_of(fields_.begin(), fields_.end(),
                       [](const auto& field) { return field.empty(); });
  }

  std::string text(const std::string& column, const std::string& if_absent) const {
    const auto found = header_.columns.find(column);
    if (found == header_.columns.end()) return if_absent;
    return found->second < fields_.size() ? fields_[found->second] : "";
  }

  bool transpose(const std::string& column) const {
    const std::string letter = normalised(text(column, "n"));
    if (letter != "n" && letter != "t" && letter != "c") reject(column, "N or T");
    return letter != "n";
  }

  std::int64_t size(const std::string& column) const {
    const std::string digits = text(column, "1");
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || value < 1 ||
        value > kMaxSize) {
      reject(column, "a whole number from 1 to " + std::to_string(kMaxSize) + ", in digits alone");
    }
    return value;
  }

 private:
  [[noreturn]] void reject(const std::string& column, const std::string& wanted) const {
    throw std::runtime_error("line " + std::to_string(number_) + ": " + column + " is \"" +
                             text(column, "") + "\", but must be " + wanted);
  }

  const Header& header_;
  std::vector<std::string> fields_;
  int number_;
};

// Drops a byte-order mark, and ends every line with LF.
std::string plain_text(std::istream& file) {
  const std::string raw(std::istreambuf_iterator<char>(file), {});
  if (raw.find('\0') != std::string::npos) {
    throw std::runtime_error("the file is UTF-16 or not text; save it as UTF-8");
  }
  std::string text;
  for (std::size_t i = raw.starts_with("\xef\xbb\xbf") ? 3 : 0; i < raw.size(); ++i) {
    if (raw[i] != '\r' || raw[i + 1] != '\n') text += raw[i] == '\r' ? '\n' : raw[i];
  }
  return text;
}

}  // namespace

std::vector<std::string> split_fields(const std::string& line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && quoted && line[i + 1] == '"') {
      fields.back() += line[i++];
    } else if (line[i] == '"') {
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

std::vector<Shape> random_shapes(std::uint64_t seed, int count) {
  std::mt19937_64 random(seed);
  std::vector<Shape> shapes;
  while (std::ssize(shapes) < count) {
    // As in real programs, most sizes are round.
    const int grain = std::array{1, 8, 8, 64}[random() % 4];
    const auto size = [&](int least_bits, int most_bits) {
      const double bits =
          least_bits + static_cast<double>(random() >> 11) * 0x1p-53 * (most_bits - least_bits);
      const auto value = static_cast<std::int64_t>(std::exp2(bits));
      return value > grain ? value / grain * grain : value;
    };
    const Shape shape{"random",    random() % 2 == 0, random() % 2 == 0,
                      size(3, 15), size(1, 15),       size(5, 16)};
    const double work = static_cast<double>(shape.m * shape.n) * static_cast<double>(shape.k);
    const std::int64_t elements = (shape.m + shape.n) * shape.k + shape.m * shape.n;
    if (work >= 1e7 && work <= 5e10 && elements <= 100'000'000) shapes.push_back(shape);
  }
  return shapes;
}

std::vector<Shape> read_shapes(std::istream& file) {
  std::istringstream lines(plain_text(file));
  std::optional<Header> header;
  std::vector<Shape> shapes;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (!header) {  // whatever stands above it is a title
      header = parse_header(line);
      continue;
    }
    const Row row(*header, line, number);
    if (row.blank() || line.starts_with('#')) continue;
    shapes.push_back({row.text("group", "shapes"), row.transpose("transa"), row.transpose("transb"),
                      row.size("m"), row.size("n"), row.size("k"), row.size("batch")});
  }
  if (!header) throw std::runtime_error("no line names the columns m, n and k");
  if (shapes.empty()) throw std::runtime_error("there is no shape below the header");
  return shapes;
}

}  // namespace fastgemm::bench
