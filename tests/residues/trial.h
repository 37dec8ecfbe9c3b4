// One product by residues: its values, how they are stored, and the scheme's settings. Every gap
// in memory holds NaN, and must still hold it afterwards.
#pragma once

#include <functional>

#include "residues/matrix.h"
#include "schemes/residues/run_passes.h"

namespace fastgemm::testing {

struct Storage {
  Major major = Major::k;
  bool conjugate = false;  // stored so; the trial's values are what the product sees
  int padding = 0;         // of the leading dimension
  int misalignment = 0;    // in doubles
};

struct Trial {
  bool is_complex = false;
  schemes::residues::Settings settings{};
  Matrix a{};
  Matrix b{};
  Matrix old_c{};  // NaN if it is empty
  int batch = 1;
  bool shares_b = false;       // one B serves the whole batch
  bool shares_memory = false;  // B is read from A, with its own conjugation
  bool has_pointers = false;
  Storage of_a{};
  Storage of_b{};
  Storage of_c{};
  Scalar alpha = 1;
  Scalar beta = 0;
  bool has_scalars_on_gpu = false;
  bool has_addend = false;  // the old values lie elsewhere than C
  Matrix bias{};            // one row
  Activation activation = Activation::none;
  Triangle triangle = Triangle::none;
  double workspace = 0;  // as a multiple of the least; 0 is as much as is of use

  int m() const { return a.rows / batch; }
  int n() const { return shares_b ? b.rows : b.rows / batch; }

  // Returns C.
  Matrix run() const;
};

// Calls `body` with an empty trial of each type, for each kernel that the GPU has. The emulation
// is slow, so unless `needs_each` it takes one kernel for each type.
void for_each_route(const std::function<void(Trial)>& body, bool needs_each = false);

}  // namespace fastgemm::testing
