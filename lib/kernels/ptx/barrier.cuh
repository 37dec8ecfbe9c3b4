// sm_90's barriers in shared memory. One completes a phase when all its arrivals, and all the bytes
// that they announced, are in.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

class Barrier {
 public:
  FASTGEMM_DEVICE void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals));
  }

  // Makes initialised barriers visible to TMA and to the rest of the cluster.
  static FASTGEMM_DEVICE void publish() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }

  FASTGEMM_DEVICE void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  // Arrives at this barrier's twin in block `rank` of the cluster.
  FASTGEMM_DEVICE void arrive_in_block(int rank) {
    asm volatile(
        "{ .reg .b32 twin;\n"
        "  mapa.shared::cluster.u32 twin, %0, %1;\n"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(rank)
        : "memory");
  }

  // Writes four floats to the twin of `to` in block `rank`, and counts their bytes at this
  // barrier's twin there.
  FASTGEMM_DEVICE void send_to_block(int rank, void* to, const float* values) {
    asm volatile(
        "{ .reg .b32 place, twin;\n"
        "  mapa.shared::cluster.u32 place, %0, %2;\n"
        "  mapa.shared::cluster.u32 twin, %1, %2;\n"
        "  st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [place], {%3, %4, %5, %6}, "
        "[twin]; }" ::"r"(shared_address(to)),
        "r"(address()), "r"(rank), "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3])
        : "memory");
  }

  // Waits until the phase with this parity is complete.
  FASTGEMM_DEVICE void wait(int parity) {
    asm volatile(
        "{ .reg .pred done;\n"
        "  again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "  @!done bra again; }" ::"r"(address()),
        "r"(parity)
        : "memory");
  }

  FASTGEMM_DEVICE std::uint32_t address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

}  // namespace fastgemm::ptx
