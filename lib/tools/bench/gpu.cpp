#include "tools/bench/gpu.h"

#include <algorithm>

#include "core/integer.h"
#include "cuda/query_gpu.h"
#include "tools/bench/device_data.h"
#include "tools/bench/resources.h"

namespace fastgemm::bench {
namespace {

std::int64_t aligned_bytes(std::int64_t elements, Element type) {
  return round_up(elements * size_of(type), 512);
}

std::int64_t copies_to_pass_cache(std::int64_t copy_bytes) {
  int gpu = 0;
  int cache_bytes = 0;
  check_cuda(cudaGetDevice(&gpu), "find the current GPU");
  check_cuda(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, gpu), "query the cache");
  return ceil_div(std::int64_t{3} * cache_bytes, copy_bytes);
}

class DeviceWorkload final : public Workload {
 public:
  DeviceWorkload(const Shape& shape, Element type, const CublasPeer* cublas)
      : c_count_(real_shape(shape, type).c_count()),
        b_offset_(aligned_bytes(shape.a_count(), type)),
        c_offset_(b_offset_ + aligned_bytes(shape.b_count(), type)),
        copy_bytes_(c_offset_ + aligned_bytes(shape.c_count(), type)),
        copies_(copies_to_pass_cache(copy_bytes_)),
        matrices_(copies_ * copy_bytes_),
        exact_(c_count_),
        magnitudes_(c_count_) {
    const Shape real = real_shape(shape, type);
    const std::int64_t a_count = real.a_count();
    const DeviceArray<double> wide(2 * (a_count + real.b_count()));
    double* const values = wide.get();
    double* const sizes = values + a_count + real.b_count();
    fill_input(input_a(shape), type, true, matrices_.get(), values, sizes);
    fill_input(input_b(shape), type, false, matrices_.get() + b_offset_, values + a_count,
               sizes + a_count);
    for (const auto& [inputs, result] :
         {std::pair{values, exact_.get()}, {sizes, magnitudes_.get()}}) {
      if (cublas != nullptr) {
        cublas->multiply_fp64(real, inputs, inputs + a_count, result);
      } else {
        plain_fp64_on_gpu(real, inputs, inputs + a_count, result);
      }
    }
    for (std::int64_t done = 1; done < copies_; done *= 2) {
      transfer(matrices_.get() + done * copy_bytes_, matrices_.get(),
               std::min(done, copies_ - done) * copy_bytes_);
    }
  }

  Deviation check(const Multiply& multiply, const Tolerance& tolerance) override {
    std::byte* const c = matrices_.get() + c_offset_;
    check_cuda(cudaMemset(c, 0xff, static_cast<std::size_t>(copy_bytes_ - c_offset_)), "poison C");
    call(multiply, 0);
    return measure_deviation(c, exact_.get(), magnitudes_.get(), c_count_, tolerance);
  }

  double time(const Multiply& multiply, int calls) override {
    // One untimed call, so that the GPU is not idle when the clock starts.
    call(multiply, next_copy_++ % copies_);
    start_.record();
    for (int i = 0; i < calls; ++i) call(multiply, next_copy_++ % copies_);
    stop_.record();
    return stop_.microseconds_since(start_) / calls;
  }

 private:
  void call(const Multiply& multiply, std::int64_t index) const {
    std::byte* const a = matrices_.get() + index * copy_bytes_;
    multiply(a, a + b_offset_, a + c_offset_);
  }

  std::int64_t c_count_;
  std::int64_t b_offset_;
  std::int64_t c_offset_;
  std::int64_t copy_bytes_;
  std::int64_t copies_;
  std::int64_t next_copy_ = 0;
  DeviceArray<std::byte> matrices_;
  DeviceArray<double> exact_;
  DeviceArray<double> magnitudes_;
  Event start_;
  Event stop_;
};

}  // namespace

std::optional<DeviceInfo> open_gpu(int ordinal) {
  if (cudaSetDevice(ordinal) != cudaSuccess) return std::nullopt;
  const DeviceArray<float> one(1);
  const fastgemm_status status =
      fastgemm_sgemm(FASTGEMM_COL_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_NO_TRANS, 1, 1, 0, 0, nullptr,
                     1, nullptr, 1, 0, one.get(), 1, nullptr);
  return status == FASTGEMM_SUCCESS ? std::optional(query_gpu(ordinal)) : std::nullopt;
}

std::unique_ptr<Workload> device_workload(const Shape& shape, Element type,
                                          const CublasPeer* cublas) {
  return std::make_unique<DeviceWorkload>(shape, type, cublas);
}

void transfer(void* to, const void* from, std::size_t bytes) {
  check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy a matrix");
}

std::shared_ptr<void> copy_to_gpu(std::span<const std::byte> bytes) {
  const auto memory = std::make_shared<DeviceArray<std::byte>>(std::ssize(bytes));
  transfer(memory->get(), bytes.data(), bytes.size());
  return {memory, memory->get()};
}

double microseconds_on_gpu(const std::function<void()>& queue_work) {
  const Event start;
  const Event stop;
  start.record();
  queue_work();
  stop.record();
  return stop.microseconds_since(start);
}

Multiply with_copies(const Multiply& on_gpu, const Shape& shape, Element type) {
  const std::int64_t b_offset = aligned_bytes(shape.a_count(), type);
  const std::int64_t c_offset = b_offset + aligned_bytes(shape.b_count(), type);
  const auto matrices =
      std::make_shared<DeviceArray<std::byte>>(c_offset + aligned_bytes(shape.c_count(), type));
  return [=](const void* a, const void* b, void* c) {
    std::byte* const first = matrices->get();
    transfer(first, a, shape.a_count() * size_of(type));
    transfer(first + b_offset, b, shape.b_count() * size_of(type));
    on_gpu(first, first + b_offset, first + c_offset);
    transfer(c, first + c_offset, shape.c_count() * size_of(type));
  };
}

}  // namespace fastgemm::bench
