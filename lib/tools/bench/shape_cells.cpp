#include "tools/bench/shape_cells.h"

#include <algorithm>
#include <regex>

#include "tools/bench/fields.h"
#include "tools/bench/shapes.h"

namespace fastgemm::bench {

std::string in_plain_digits(const std::string& name, const std::string& text) {
  static const std::regex number(R"((\d{1,20})(?:[.,](\d{1,20}))?(?:[eE]\+?(\d{1,2}))?)");
  std::smatch parts;
  if (!std::regex_match(text, parts, number)) return text;
  std::string fraction = parts[2];
  const std::size_t exponent = parts[3].matched ? std::stoul(parts[3]) : 0;
  if (!parts[3].matched && fraction.size() == 3 && parts[1].length() <= 3) {
    reject(name, text, "written without a separator, which may mark thousands or a fraction");
  }
  if (parts[2].matched && fraction.size() < exponent) {
    reject(name, text, "written in full, since a spreadsheet may have rounded it");
  }
  if (fraction.find_first_not_of('0', exponent) != std::string::npos) return text;
  fraction.resize(exponent, '0');
  return parts[1].str() + fraction;
}

bool is_spreadsheet_error(const std::string& text) {
  static const std::regex error(R"(#[^a-z #]{1,20}[!?]|#N/?[ABDV]|##+)");
  return text.size() < 64 && std::regex_match(text, error);
}

void add_logged_shape(const std::string& line, const std::string& where,
                      std::vector<Shape>& shapes) {
  static const std::regex call(
      R"( (row|col)-major ([NT])([NT]) m=([1-9]\d{0,20}) n=([1-9]\d{0,20}) k=([1-9]\d{0,20}) batch=([1-9]\d{0,20}) )");
  std::smatch parts;
  if (!std::regex_search(line, parts, call)) return;
  ShapeText text{parts[2], parts[3], parts[4], parts[5], parts[6], parts[7]};
  if (parts[1] == "row") {
    std::swap(text.transa, text.transb);
    std::swap(text.m, text.n);
  }
  const Shape shape = make_shape(where, kDefaultGroup, text);
  if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
}

}  // namespace fastgemm::bench
