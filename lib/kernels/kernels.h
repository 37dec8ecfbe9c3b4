// The launchers that the .cu files provide. Each queues a kernel and returns.
#pragma once

#include <span>

#include "core/difference.h"
#include "kernels/args.h"
#include "kernels/launch.h"

namespace fastgemm {

// Each family defines `run`, and instantiates it in one small file for each format and style.
template <Family kFamily>
struct Launchers {
  template <Format kFormat, Style kStyle>
  static void run(const KernelSpec& spec, const Queue& queue, const GemmArgs& gemm_args);
};

// Defines one such `run` as a call of `function`.
#define FASTGEMM_LAUNCHER(family, format, style, function)                     \
  template <>                                                                  \
  template <>                                                                  \
  void Launchers<Family::family>::run<Format::format, Style::style>(           \
      const KernelSpec& spec, const Queue& queue, const GemmArgs& gemm_args) { \
    (function)(spec, queue, gemm_args);                                        \
  }

// Copies `copies` matrices of `rows` by k into `to`, whose lines are aligned and padded. A pre-pass
// takes both operands in one launch; the default stands for one that it is to leave alone.
struct RepackArgs {
  Prepass prepass = Prepass::none;
  Operand from{};
  Output to{};
  int rows = 0;
  int k = 0;
  int copies = 0;
};

// Aligns or transposes operands, if there are any.
void launch_repack(const Queue& queue, const RepackArgs& a, const RepackArgs& b);

// Writes each `group` of values as their high halves and then their low ones, and summarises each
// slice of the rows. It also clears `zeroed`, a whole number of 16-byte vectors, for the guard and
// the repair.
void launch_split(const Queue& queue, const RepackArgs& a, const RepackArgs& b, int group,
                  const GemmArgs& gemm, std::span<std::byte> zeroed);

// Recomputes the marked elements on a family's tensor cores. `gemm` has the original operands.
template <Family kFamily>
void launch_repair(const Queue& queue, const GemmArgs& gemm, const RepairSpace& space);

// Adds up the slices in a fixed order and stores the result. With no slices it only scales C.
struct ReduceArgs {
  Output partial_sums;
  int slices;
  int batch;
  Epilogue out;
};
void launch_reduce(const Queue& queue, const ReduceArgs& args);

// Times each instruction on one multiprocessor. Returns the device symbol that will hold the Rates.
const void* launch_rate_probe(const Queue& queue);

// Judges the result in `out`, whose addend still holds the old values. Returns how many of the
// `verdicts` it sets, at most kGpuVerdicts.
struct JudgeArgs {
  Operand a;
  Operand b;
  Epilogue out;
  Output theirs;
  std::int64_t k;
  std::int64_t batch;
  float least_magnitude;  // that an input counts for
  DifferenceJudge judge;
  GpuVerdict* verdicts;
};
int launch_judge(const Queue& queue, const JudgeArgs& args);

// A kernel that is built for the same targets as all portable ones, to ask the driver about.
const void* sample_kernel();

}  // namespace fastgemm
