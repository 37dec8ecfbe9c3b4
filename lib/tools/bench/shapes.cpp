#include "tools/bench/shapes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "core/call.h"
#include "core/text.h"
#include "tools/bench/fields.h"

namespace fastgemm::bench {

Shape make_shape(const std::string& where, const std::string& group, const ShapeText& text) {
  const auto transpose = [&](const char* name, const std::string& given) {
    const std::string letter = normalised(given);
    if (letter != "n" && letter != "t" && letter != "c") reject(where + name, given, "N or T");
    return letter != "n";
  };
  const auto size = [&](const char* name, const std::string& given) {
    return parse_number(where + name, given, 1, kMaxSize);
  };
  Shape shape{group,
              transpose("transa", text.transa),
              transpose("transb", text.transb),
              size("m", text.m),
              size("n", text.n),
              size("k", text.k),
              size("batch", text.batch)};
  // More than any machine holds, and little enough that no count of bytes overflows.
  constexpr std::int64_t kMostElements = std::int64_t{1} << 40;
  if (std::max({shape.m * shape.k, shape.n * shape.k, shape.m * shape.n}) >
      kMostElements / shape.batch) {
    throw InputError(where + "A, B and C may each have at most 2^40 elements, batch included");
  }
  return shape;
}

Shape parse_shape(const std::string& word) {
  const std::vector<std::string> parts = split_fields(normalised(word), ':');
  const std::vector<std::string> sizes = split_fields(parts[0], 'x');
  const bool has_op = parts.size() > 1 && parts[1].size() == 2 && parts[1][0] > '9';
  const std::size_t place_of_batch = has_op ? 2 : 1;
  if (sizes.size() != 3 || parts.size() > place_of_batch + 1) {
    throw InputError("\"" + printable(word) +
                     "\" is neither a file nor a shape such as 512x256x64, 512x256x64:TN or "
                     "512x256x64:TN:100");
  }
  ShapeText text{.m = sizes[0], .n = sizes[1], .k = sizes[2]};
  if (has_op) {
    text.transa = parts[1].substr(0, 1);
    text.transb = parts[1].substr(1);
  }
  if (parts.size() > place_of_batch) text.batch = parts[place_of_batch];
  return make_shape(printable(word) + ": ", kDefaultGroup, text);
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

}  // namespace fastgemm::bench
