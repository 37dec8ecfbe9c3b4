#include "tools/bench/cutlass_peer.h"

#include <cutlass/gemm/device/gemm.h>

namespace fastgemm::bench {
namespace {

template <class T, int kTileM, int kTileN, int kTileKBytes, int kStages>
Multiply call_with(const Shape& shape) {
  using cutlass::gemm::GemmShape;
  using Layout = cutlass::layout::ColumnMajor;
  constexpr int kTileK = kTileKBytes / sizeof(T);
  using Gemm = cutlass::gemm::device::Gemm<
      T, Layout, T, Layout, T, Layout, float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
      GemmShape<kTileM, kTileN, kTileK>, GemmShape<64, 64, kTileK>,
      GemmShape<16, 8, 32 / sizeof(T)>,
      cutlass::epilogue::thread::LinearCombination<T, 16 / sizeof(T), float, float>,
      cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<8>, kStages>;
  const auto m = static_cast<int>(shape.m);
  const auto n = static_cast<int>(shape.n);
  const auto k = static_cast<int>(shape.k);
  return [=](const void* a, const void* b, void* c) {
    T* const result = static_cast<T*>(c);
    const cutlass::Status status = Gemm()({{m, n, k},
                                           {static_cast<const T*>(a), m},
                                           {static_cast<const T*>(b), k},
                                           {result, m},
                                           {result, m},
                                           {1.0F, 0.0F}});
    if (status != cutlass::Status::kSuccess)
      throw std::runtime_error(cutlassGetStatusString(status));
  };
}

template <class T>
std::vector<Multiply> calls_for(const Shape& shape) {
  return {call_with<T, 128, 128, 64, 4>(shape), call_with<T, 128, 128, 128, 3>(shape),
          call_with<T, 128, 256, 128, 3>(shape)};
}

}  // namespace

const bool kHasCutlass = true;

std::vector<Multiply> cutlass_calls(const Shape& shape, Element type) {
  if (type == Element::bf16 || shape.op() != "NN" || shape.batch != 1 ||
      (shape.m | shape.n | shape.k) % 8 != 0) {
    throw std::runtime_error("it takes only f16 and tf32, NN, in multiples of 8");
  }
  return type == Element::f16 ? calls_for<cutlass::half_t>(shape) : calls_for<float>(shape);
}

}  // namespace fastgemm::bench
