// sm_90's Tensor Memory Accelerator (TMA), which moves a box of a matrix between global and shared
// memory. Loads fill what lies past the matrix with zeros, and stores leave it out.
#pragma once

#include "kernels/ptx/barrier.cuh"
#include "kernels/wgmma/tensor_map.h"

namespace fastgemm::ptx {

struct BoxCorner {
  int along;  // the contiguous index
  int line;
  int matrix;
};

// True in one lane of the warp. After a plain test of the lane's number, the compiler would not
// know that it is alone, and would wrap each of its copies in a loop over lanes.
FASTGEMM_DEVICE bool elect_one_lane() {
  std::uint32_t elected = 0;
  asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }"
               : "=r"(elected));
  return elected != 0;
}

FASTGEMM_DEVICE void prefetch_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// If a copy `evicts`, its box is the first thing that the L2 cache drops. Otherwise it must carry
// no policy at all: even evict_normal slows reads that many blocks share by a fifth.
#define FASTGEMM_COPY(instruction, operands, ...)                                      \
  if (evicts) {                                                                        \
    asm volatile(                                                                      \
        "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"      \
        "cp.async.bulk.tensor.3d." instruction ".L2::cache_hint " operands             \
        ", policy; }" ::__VA_ARGS__                                                    \
        : "memory");                                                                   \
  } else {                                                                             \
    asm volatile("cp.async.bulk.tensor.3d." instruction " " operands ";" ::__VA_ARGS__ \
                 : "memory");                                                          \
  }

FASTGEMM_DEVICE void load_box(void* to, const TensorMap& map, BoxCorner at, Barrier& arrived,
                              bool evicts){
    FASTGEMM_COPY("shared::cluster.global.mbarrier::complete_tx::bytes",
                  "[%0], [%1, {%2, %3, %4}], [%5]", "r"(shared_address(to)), "l"(&map),
                  "r"(at.along), "r"(at.line), "r"(at.matrix), "r"(arrived.address()))}

// Loads to the same place, and signals the same barrier, in both blocks of the cluster.
FASTGEMM_DEVICE
    void multicast_box(void* to, const TensorMap& map, BoxCorner at, Barrier& arrived, bool evicts){
        FASTGEMM_COPY("shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster",
                      "[%0], [%1, {%2, %3, %4}], [%5], %6", "r"(shared_address(to)), "l"(&map),
                      "r"(at.along), "r"(at.line), "r"(at.matrix), "r"(arrived.address()),
                      "h"(std::uint16_t{0b11}))}

// Each thread that wrote to a box calls this before the box is stored.
FASTGEMM_DEVICE void fence_proxy_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

FASTGEMM_DEVICE void store_box(const TensorMap& map, BoxCorner at, const void* from, bool evicts) {
  FASTGEMM_COPY("global.shared::cta.bulk_group", "[%0, {%1, %2, %3}], [%4]", "l"(&map),
                "r"(at.along), "r"(at.line), "r"(at.matrix), "r"(shared_address(from)))
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

#undef FASTGEMM_COPY

// Waits until at most kPending of this thread's stores still read shared memory.
template <int kPending>
FASTGEMM_DEVICE void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

// The reverse of load_matrices.
FASTGEMM_DEVICE void store_matrices(void* line, const std::uint32_t* from) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                   shared_address(line)),
               "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
               : "memory");
}

}  // namespace fastgemm::ptx
