// Gives each warp of a block its role, for the kernels that multiply BF16 pieces.
#pragma once

#include "kernels/bf16x6/consumer.cuh"
#include "kernels/bf16x6/producer.cuh"

namespace fastgemm::bf16x6 {

// What differs between families: kTileCols, Stages, start_producer, start_consumer, fence_writes
// and multiply.
template <Family kFamily>
struct TensorCoresOf;

// Calls `body` with a Producer or a Consumer. It must pass the same tiles to the `run` of both.
template <Family kFamily, class Body>
FASTGEMM_DEVICE void with_role(const GemmArgs& args, Body body) {
  using TensorCores = TensorCoresOf<kFamily>;
  const int warp = ptx::warp_index();
  if (warp < kProducerWarps) {
    TensorCores::start_producer();
    Producer<TensorCores> producer(args, warp);
    body(producer);
    producer.finish();
  } else {
    TensorCores::start_consumer(warp - kProducerWarps);
    Consumer<TensorCores> consumer(args, warp - kProducerWarps);
    body(consumer);
  }
}

}  // namespace fastgemm::bf16x6
