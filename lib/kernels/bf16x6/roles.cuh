// Gives each warp of a block its role, for the kernels that multiply BF16 pieces.
#pragma once

#include "kernels/bf16x6/consumer.cuh"
#include "kernels/bf16x6/producer.cuh"

namespace fastgemm::bf16x6 {

// What differs between families: kTileCols, Stages, start_producer, start_consumer, fence_writes
// and multiply.
template <Family kFamily>
struct TensorCoresOf;

// The block's vote on whether both operands have large values in their corners. All blocks get
// the same answer.
template <class Stages>
FASTGEMM_DEVICE bool seems_to_overflow(const GemmArgs& args) {
  const auto is_large = [&](const Operand& operand, int rows) {
    constexpr float kLeastToOverflow = 0x1p40F;
    const bool by_k = operand.major == Major::k;
    const float* const line = start_of<const float>(operand, 0) +
                              least(ptx::warp_index(), (by_k ? rows : args.k) - 1) * operand.ld;
    const int last = (by_k ? args.k : rows) - 1;
    const float peak = fmaxf(fabsf(line[least(lane_index(), last)]),
                             fabsf(line[least(lane_index() + kWarpSize, last)]));
    return (peak >= kLeastToOverflow) & is_finite(peak);
  };
  const bool in_a = is_large(args.a, args.m);
  const bool in_b = is_large(args.b, args.n);
  return Stages::any_thread(in_a) && Stages::any_thread(in_b);
}

// Calls the schedule's `multiply_tiles` with a Producer or a Consumer. It must pass the same tiles
// to the `run` of both.
template <Family kFamily, bool kRepairs, class Schedule>
FASTGEMM_DEVICE void run_in_role(const GemmArgs& args, const Schedule& schedule) {
  using TensorCores = TensorCoresOf<kFamily>;
  const int warp = ptx::warp_index();
  const bool lowers = seems_to_overflow<typename TensorCores::Stages>(args);
  if (warp < kProducerWarps) {
    TensorCores::template start_producer<kRepairs>();
    Producer<TensorCores, kRepairs> producer(args, warp, lowers);
    schedule.multiply_tiles(producer);
    producer.finish();
  } else {
    TensorCores::template start_consumer<kRepairs>(warp - kProducerWarps);
    Consumer<TensorCores, kRepairs> consumer(args, warp - kProducerWarps, lowers);
    schedule.multiply_tiles(consumer);
  }
}

}  // namespace fastgemm::bf16x6
