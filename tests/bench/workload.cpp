#include "bench/workload.h"

#include <algorithm>

#include "core/integer.h"

namespace fastgemm::bench {
namespace {

std::int64_t aligned_bytes(std::int64_t elements, Element type) {
  return round_up(elements * size_of(type), 512);
}

std::int64_t copies_to_pass_cache(std::int64_t copy_bytes) {
  int cache_bytes = 0;
  check_cuda(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, 0), "query the cache");
  return ceil_div(std::int64_t{3} * cache_bytes, copy_bytes);
}

}  // namespace

Workload::Workload(const Shape& shape, Element type, testing::Data data, const CublasPeer& peer)
    : shape_(shape),
      type_(type),
      a_bytes_(aligned_bytes(shape.batch * shape.m * shape.k, type)),
      b_bytes_(aligned_bytes(shape.batch * shape.n * shape.k, type)),
      copy_bytes_(a_bytes_ + b_bytes_ + aligned_bytes(shape.batch * shape.m * shape.n, type)),
      copies_(copies_to_pass_cache(copy_bytes_)),
      matrices_(copies_ * copy_bytes_),
      exact_(shape.batch * shape.m * shape.n),
      magnitudes_(shape.batch * shape.m * shape.n) {
  const std::int64_t a_count = shape.batch * shape.m * shape.k;
  const std::int64_t count = a_count + shape.batch * shape.n * shape.k;
  const DeviceArray<double> wide(2 * count);
  double* const values = wide.get();
  double* const sizes = values + count;
  const testing::Generator generator{data, shape.k, 1};
  fill_input({matrices_.get(), type, false, shape.transa, shape.m, shape.batch}, generator, values,
             sizes);
  fill_input({matrices_.get() + a_bytes_, type, true, !shape.transb, shape.n, shape.batch},
             generator, values + a_count, sizes + a_count);
  peer.multiply_fp64(shape, values, values + a_count, exact_.get());
  peer.multiply_fp64(shape, sizes, sizes + a_count, magnitudes_.get());

  for (std::int64_t done = 1; done < copies_; done *= 2) {
    const auto bytes = static_cast<std::size_t>(std::min(done, copies_ - done) * copy_bytes_);
    check_cuda(
        cudaMemcpy(matrices_.get() + done * copy_bytes_, matrices_.get(), bytes, cudaMemcpyDefault),
        "copy the matrices");
  }
}

void Workload::call(const Multiply& multiply, std::int64_t copy) const {
  std::byte* const a = matrices_.get() + copy * copy_bytes_;
  multiply(a, a + a_bytes_, a + a_bytes_ + b_bytes_);
}

Deviation Workload::check(const Multiply& multiply, Math math) {
  std::byte* const c = matrices_.get() + a_bytes_ + b_bytes_;
  check_cuda(cudaMemset(c, 0xff, static_cast<std::size_t>(copy_bytes_ - a_bytes_ - b_bytes_)),
             "poison C");
  call(multiply, 0);
  return measure_deviation(c, type_, exact_.get(), magnitudes_.get(),
                           shape_.batch * shape_.m * shape_.n,
                           testing::error_bound(type_, type_, math, shape_.k, 1));
}

double Workload::time(const Multiply& multiply, int calls) {
  // One untimed call, so that the card is not idle when the clock starts.
  call(multiply, next_copy_++ % copies_);
  start_.record();
  for (int i = 0; i < calls; ++i) call(multiply, next_copy_++ % copies_);
  stop_.record();
  return stop_.microseconds_since(start_) / calls;
}

}  // namespace fastgemm::bench
