// Seeded rows that are meant to break a product in fixed point: wide ranges, zeros, peaks that meet
// only zeros, cancellation, and roundings that all go the same way.
#pragma once

#include <utility>

#include "residues/matrix.h"

namespace fastgemm::testing {

// A and B, with a recipe of its own for each row. So one product tries m * n pairs of recipes.
std::pair<Matrix, Matrix> hard_operands(int m, int n, int k, bool is_complex, Random& random);

}  // namespace fastgemm::testing
