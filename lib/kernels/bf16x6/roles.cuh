// Gives each warp of a block its role, for the kernels that multiply BF16 pieces.
//
// A family's TensorCores class has kTileCols, multiply, fence_writes, and what each role does
// first.
#pragma once

#include "kernels/bf16x6/consumer.cuh"
#include "kernels/bf16x6/producer.cuh"

namespace fastgemm::bf16x6 {

template <Family kFamily>
struct TensorCoresOf;

// Calls `body` with a Producer or a Consumer. It must pass the same tiles to the `run` of both.
template <Family kFamily, class Body>
FASTGEMM_DEVICE void with_role(const GemmArgs& args, int stages, Body body) {
  using TensorCores = TensorCoresOf<kFamily>;
  const int warp = ptx::warp_index();
  if (warp < kRoleWarps) {
    TensorCores::start_producer();
    Producer<TensorCores> producer(args, stages, warp);
    body(producer);
    producer.finish();
  } else {
    TensorCores::start_consumer();
    Consumer<TensorCores> consumer(args, stages, warp - kRoleWarps);
    body(consumer);
  }
}

}  // namespace fastgemm::bf16x6
