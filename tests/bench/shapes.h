// Shape files: CSV with the columns group, transa, transb, m, n, k and, if wanted, batch.
// Matrices are column-major.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace fastgemm::bench {

struct Shape {
  std::string group;
  bool transa = false;
  bool transb = false;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;

  std::string op() const { return {transa ? 'T' : 'N', transb ? 'T' : 'N'}; }
  std::int64_t lda() const { return transa ? k : m; }
  std::int64_t ldb() const { return transb ? n : k; }
};

// Throws a runtime_error that names the line and the value at fault.
std::vector<Shape> read_shapes(std::istream& file);

// Sizes spread evenly on a log scale, from a few microseconds of work to a few milliseconds.
std::vector<Shape> random_shapes(std::uint64_t seed, int count);

// Splits at `separator`, outside double quotes, and trims each field.
std::vector<std::string> split_fields(const std::string& line, char separator);

}  // namespace fastgemm::bench
