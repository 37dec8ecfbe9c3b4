// The three kernels that docs/internals/kernels.md starts from. Each sets C = A B for square,
// row-major matrices whose side is a multiple of 32, with one thread for each element.
#include "tools/ladder/ladder.h"

namespace fastgemm::ladder {
namespace {

constexpr unsigned kTile = 32;

// Neighbouring threads take neighbouring rows, so each of their reads is a cache line of its own.
__global__ void naive(const float* a, const float* b, float* c, unsigned side) {
  const unsigned row = blockIdx.x * kTile + threadIdx.x;
  const unsigned col = blockIdx.y * kTile + threadIdx.y;
  float sum = 0;
  for (unsigned l = 0; l < side; ++l) sum += a[row * side + l] * b[l * side + col];
  c[row * side + col] = sum;
}

// Neighbouring threads take neighbouring columns, so a warp reads one line of B and one value of A.
__global__ void coalesced(const float* a, const float* b, float* c, unsigned side) {
  const unsigned row = blockIdx.y * kTile + threadIdx.y;
  const unsigned col = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (unsigned l = 0; l < side; ++l) sum += a[row * side + l] * b[l * side + col];
  c[row * side + col] = sum;
}

// The block reads each value once, and uses it 32 times from shared memory.
__global__ void tiled(const float* a, const float* b, float* c, unsigned side) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const unsigned row = blockIdx.y * kTile + threadIdx.y;
  const unsigned col = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (unsigned first = 0; first < side; first += kTile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * side + first + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * side + col];
    __syncthreads();
    for (unsigned l = 0; l < kTile; ++l) sum += a_tile[threadIdx.y][l] * b_tile[l][threadIdx.x];
    __syncthreads();
  }
  c[row * side + col] = sum;
}

}  // namespace

std::vector<Rung> first_steps(const float* a, const float* b, float* c, unsigned side) {
  const double operations = 2.0 * side * side * side;
  const auto product = [=](decltype(&naive) kernel) {
    return [=] { kernel<<<dim3(side / kTile, side / kTile), dim3(kTile, kTile)>>>(a, b, c, side); };
  };
  return {{"naive", operations, product(naive)},
          {"coalesced", operations, product(coalesced)},
          {"shared-memory tiles", operations, product(tiled)}};
}

}  // namespace fastgemm::ladder
