// Shape files: CSV with the columns m, n, k and, if wanted, group, transa, transb, batch and
// fastgemm_data.
#pragma once

#include <istream>
#include <vector>

#include "tools/bench/shape.h"

namespace fastgemm::bench {

// Throws an InputError that names the line and the value at fault.
std::vector<Shape> read_shapes(std::istream& file);

}  // namespace fastgemm::bench
