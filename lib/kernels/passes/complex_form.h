// How a complex product becomes a real one, and what that does to an operand.
#pragma once

#include <cstdint>

namespace fastgemm {

enum class ComplexForm : std::uint8_t { expand_b, expand_a, planar };
enum class Rewrite : std::uint8_t { none, expand, separate };

}  // namespace fastgemm
