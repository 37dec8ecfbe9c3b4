// Gives each warp of a block its role, for the kernels that multiply BF16 pieces.
#pragma once

#include "kernels/bf16x6/consumer.cuh"
#include "kernels/bf16x6/producer.cuh"

namespace fastgemm::bf16x6 {

// What differs between families: kTileCols, Stages, start_producer, start_consumer, fence_writes
// and multiply.
template <Family kFamily>
struct TensorCoresOf;

// Calls the schedule's `multiply_tiles` with a Producer or a Consumer. It must pass the same tiles
// to the `run` of both.
template <Family kFamily, class Schedule>
FASTGEMM_DEVICE void run_in_role(const GemmArgs& args, const Schedule& schedule) {
  using TensorCores = TensorCoresOf<kFamily>;
  const int warp = ptx::warp_index();
  if (warp < kProducerWarps) {
    TensorCores::start_producer();
    Producer<TensorCores> producer(args, warp);
    schedule.multiply_tiles(producer);
    producer.finish();
  } else {
    TensorCores::start_consumer(warp - kProducerWarps);
    Consumer<TensorCores> consumer(args, warp - kProducerWarps);
    schedule.multiply_tiles(consumer);
  }
}

}  // namespace fastgemm::bf16x6
