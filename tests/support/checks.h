// Runs a case on every route of the backend.
#pragma once

#include <functional>

#include "support/product.h"

namespace fastgemm::testing {

using RouteFilter = std::function<bool(const Route&)>;
using Expectation = std::function<void(const Route&, const Product&, const Verdict&)>;

inline bool any_route(const Route& /*route*/) { return true; }

// The routes that make the promises of sgemm's default mode.
inline bool keeps_fp32(const Route& route) {
  return route.input == Element::f32 && route.math == Math::fp32;
}

// The first kernel of each family, format and style, for cases too large to run on all.
bool one_of_each(const Route& route);

// The thin kernels, and the CPU.
bool thin_or_cpu(const Route& route);

// Besides `expect`, checks the error bound, the gaps of C, the inputs, and which kernel ran. It
// never passes with no route.
void check(const Case& test, const RouteFilter& wanted, const Expectation& expect);

void check_bounded(const Case& test, const RouteFilter& wanted = any_route);
void check_exact(const Case& test, const RouteFilter& wanted = any_route);

// Checks that the error in norm is at most `floor`, or twice the reference's. The CPU's route is
// exempt, since its sums are those of whichever kernel the host's BLAS picks.
void check_in_norm(const Route& route, const Product& product, const Verdict& verdict,
                   double floor = 0);

// Both layouts with all four transposes. The emulation is slow, and takes the next two of the
// eight.
std::vector<Case> in_all_layouts(const Case& test);

// Whether the backend has that much memory free. If not, the run will count as skipped.
bool has_room_for(int gibibytes);

}  // namespace fastgemm::testing
