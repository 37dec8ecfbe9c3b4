// Estimates how long a plan takes, from waves of tiles, bytes moved and launches.
//
// The formula is the same for every GPU, and scales with its clock, size and peak rates. Its
// constants were fitted on Hopper by lib/tools/fit, which writes fitted_costs.h.
#pragma once

#include "plan/gpu_profile.h"
#include "plan/plan.h"

namespace fastgemm {

// A call takes as long as its kernels on the GPU, or as long as the CPU needs to queue them.
struct Microseconds {
  double on_gpu;
  double on_cpu;

  double in_all() const;
};

// Planning must not take longer than a short product does. So the model is worked out in three
// steps, each of which rules most plans out: for a problem, for a kernel, and for its slices.
class ProblemModel {
 public:
  // It keeps both references. `part` is what runs at once.
  ProblemModel(const Problem& part, const GpuProfile& gpu);

  double least_microseconds(const KernelSpec& spec) const;

 private:
  friend class KernelModel;

  struct Input {
    std::int64_t rows;
    double bytes;
    double misalignment;  // from 0 to 1
    double cut_off;       // the share of a cache line that the end of an MN-major line leaves
    bool is_mn_major;
    bool is_ragged;
    bool is_skinny;
  };

  Input input_from(const Operand& operand, std::int64_t rows) const;

  const Problem& part_;
  const GpuProfile& gpu_;
  const SharedCosts& shared_;
  double microseconds_per_cycle_;
  double microseconds_per_byte_;
  double per_multiprocessor_;
  double results_;
  double c_bytes_;
  bool is_c_ragged_;
  bool is_c_skewed_;
  Input a_;
  Input b_;
};

class KernelModel {
 public:
  // It reads the plan's kernel, orientation and pre-passes, and keeps a reference to the problem.
  KernelModel(const ProblemModel& problem, const Plan& plan);

  double least_microseconds() const;
  Microseconds time(const Slices& slices) const;

 private:
  // Returns its mean rows in a tile.
  double add_input(const ProblemModel::Input& input, Prepass prepass, bool is_b);

  const ProblemModel* problem_;
  const KernelSpec* spec_;
  const LoopCost* cost_;
  bool swapped_;
  double microseconds_per_byte_;
  double tiles_ = 0;
  // For each k of a tile.
  double multiply_cycles_ = 0;
  double load_cycles_ = 0;
  double ragged_cycles_ = 0;     // which overlap nothing
  double loaded_bytes_[2] = {};  // of the kernel's A and B
  // For each tile, if it goes to C or to the partial sums.
  double store_cycles_ = 0;
  double partial_store_cycles_ = 0;
  // For all.
  double input_bytes_ = 0;
  double repack_microseconds_ = 0;  // to start it, here and below
  double split_microseconds_ = 0;
  double moving_microseconds_ = 0;
};

// How many of the kernel's blocks fit a multiprocessor, by shared memory and by registers.
std::int64_t resident_blocks(const KernelSpec& spec, const DeviceInfo& device);

// Of passes over memory that a scheme makes before and after another's product.
double modelled_passes(int passes, double bytes_moved, const GpuProfile& gpu);

}  // namespace fastgemm
