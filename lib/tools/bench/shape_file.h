// Shape files: CSV with the columns m, n, k and, if wanted, group, transa, transb, batch and
// fastgemm_data. The library's log is one too.
#pragma once

#include <istream>
#include <vector>

#include "tools/bench/shape.h"

namespace fastgemm::bench {

struct ShapeFile {
  std::vector<Shape> shapes;
  std::vector<std::string> notes;  // on what was passed over
};

// Throws an InputError that names the line and the value at fault.
ShapeFile read_shapes(std::istream& file);

}  // namespace fastgemm::bench
