// sm_90's copy engine, which moves a box of a matrix between global and shared memory. Loads fill
// what lies past the matrix with zeros, and stores leave it out.
#pragma once

#include "kernels/ptx/barrier.cuh"
#include "kernels/wgmma/tensor_map.h"

namespace fastgemm::ptx {

struct BoxCorner {
  int along;  // the contiguous index
  int line;
  int matrix;
};

FASTGEMM_DEVICE void prefetch_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

FASTGEMM_DEVICE void load_box(void* to, const TensorMap& map, BoxCorner at, Barrier& arrived) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(to)),
      "l"(&map), "r"(at.along), "r"(at.line), "r"(at.matrix), "r"(arrived.address())
      : "memory");
}

// Loads to the same place, and signals the same barrier, in each of the cluster's `blocks`.
FASTGEMM_DEVICE void multicast_box(void* to, const TensorMap& map, BoxCorner at, Barrier& arrived,
                                   int blocks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared_address(to)),
      "l"(&map), "r"(at.along), "r"(at.line), "r"(at.matrix), "r"(arrived.address()),
      "h"(static_cast<std::uint16_t>((1 << blocks) - 1))
      : "memory");
}

// Each thread that wrote to a box calls this before the box is stored.
FASTGEMM_DEVICE void show_writes_to_copy_engine() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// If it `streams`, the box is the first thing that the L2 cache drops.
FASTGEMM_DEVICE void store_box(const TensorMap& map, BoxCorner at, const void* from, bool streams) {
  if (streams) {
    asm volatile(
        "{ .reg .b64 policy;\n"
        "  createpolicy.fractional.L2::evict_first.b64 policy;\n"
        "  cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint"
        " [%0, {%1, %2, %3}], [%4], policy; }" ::"l"(&map),
        "r"(at.along), "r"(at.line), "r"(at.matrix), "r"(shared_address(from))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(
            &map),
        "r"(at.along), "r"(at.line), "r"(at.matrix), "r"(shared_address(from))
        : "memory");
  }
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until at most kPending of this thread's stores still read shared memory.
template <int kPending>
FASTGEMM_DEVICE void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

// The reverse of load_matrices.
FASTGEMM_DEVICE void store_matrices(void* line, const std::uint32_t (&from)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                   shared_address(line)),
               "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
               : "memory");
}

}  // namespace fastgemm::ptx
