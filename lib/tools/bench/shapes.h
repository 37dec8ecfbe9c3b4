// Shapes as they are typed or made up, and the limits on all shapes. Mistakes throw an InputError.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/bench/shape.h"

namespace fastgemm::bench {

inline constexpr int kMostShapes = 10000;
inline constexpr const char* kDefaultGroup = "shapes";

// The parts of a shape, as written.
struct ShapeText {
  std::string transa = "N";
  std::string transb = "N";
  std::string m;
  std::string n;
  std::string k;
  std::string batch = "1";
};

// `where` starts each message.
Shape make_shape(const std::string& where, const std::string& group, const ShapeText& text);

// MxNxK[:OP][:BATCH]
Shape parse_shape(const std::string& word);

// Sizes spread evenly on a log scale, from a few microseconds of work to a few milliseconds.
std::vector<Shape> random_shapes(std::uint64_t seed, int count);

}  // namespace fastgemm::bench
