// The last pass of a matrix times its own transpose.
#pragma once

#include "kernels/args.h"
#include "kernels/launch.h"

namespace fastgemm {

// Stores each of `sums` twice: in a part of C, and in that part's mirror image. If `below` has a
// triangle, it is the lower one, and the part lies on the diagonal and is its own image.
struct MirrorArgs {
  Output sums;  // of the type that C is summed in; may be C itself, if the epilogues change nothing
  std::int64_t batch;
  Epilogue below;
  Epilogue above;
  bool conjugates;
};
void launch_mirror(const Queue& queue, const MirrorArgs& args);

}  // namespace fastgemm
