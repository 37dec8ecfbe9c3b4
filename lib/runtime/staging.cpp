#include "runtime/staging.h"

#include <optional>

#include "core/error.h"
#include "runtime/device_gemm.h"

namespace fastgemm {
namespace {

// A dense copy, on the card, of a batch of host matrices.
class StagedMatrix {
 public:
  template <class Matrix>
  StagedMatrix(Device& device, Stream stream, Matrix& matrix, Footprint footprint,
               std::int64_t copies, Element type)
      : device_(device),
        stream_(stream),
        host_(static_cast<std::byte*>(const_cast<void*>(matrix.data))),
        host_pitch_(static_cast<std::size_t>(matrix.ld * size_of(type))),
        host_stride_(static_cast<std::size_t>(matrix.batch_stride * size_of(type))),
        line_bytes_(static_cast<std::size_t>(footprint.length * size_of(type))),
        lines_(static_cast<std::size_t>(footprint.lines)),
        copies_(static_cast<std::size_t>(copies)),
        buffer_(device, bytes(), stream) {
    if (buffer_.data() == nullptr) {
      throw Error(FASTGEMM_OUT_OF_MEMORY,
                  "the card has no room for a matrix of " + std::to_string(bytes()) + " bytes");
    }
    matrix.data = buffer_.data();
    matrix.ld = footprint.length;
    matrix.batch_stride = copies > 1 ? footprint.lines * footprint.length : 0;
    if (host_stride_ == lines_ * host_pitch_) {  // one copy will do for the whole batch
      lines_ *= copies_;
      copies_ = 1;
    }
  }

  void upload() const {
    for (std::size_t i = 0; i < copies_; ++i) {
      device_.copy({on_card(i), line_bytes_, on_host(i), host_pitch_, line_bytes_, lines_},
                   stream_);
    }
  }

  void download() const {
    for (std::size_t i = 0; i < copies_; ++i) {
      device_.copy({on_host(i), host_pitch_, on_card(i), line_bytes_, line_bytes_, lines_},
                   stream_);
    }
  }

 private:
  std::size_t bytes() const {
    std::size_t total = 0;
    return __builtin_mul_overflow(lines_ * line_bytes_, copies_, &total) ? SIZE_MAX / 2 : total;
  }
  std::byte* on_host(std::size_t i) const { return host_ + i * host_stride_; }
  std::byte* on_card(std::size_t i) const {
    return static_cast<std::byte*>(buffer_.data()) + i * lines_ * line_bytes_;
  }

  Device& device_;
  Stream stream_;
  std::byte* host_;
  std::size_t host_pitch_;
  std::size_t host_stride_;
  std::size_t line_bytes_;
  std::size_t lines_;
  std::size_t copies_;
  DeviceBuffer buffer_;
};

}  // namespace

const char* multiply_staged(Device& device, const Problem& problem, OnHost on_host,
                            const CallOptions& options, bool& c_is_intact) {
  Problem staged = problem;
  std::optional<StagedMatrix> a;
  std::optional<StagedMatrix> b;
  std::optional<StagedMatrix> c;
  const auto stage_input = [&](std::optional<StagedMatrix>& copy, Operand& operand,
                               std::int64_t rows) {
    copy.emplace(device, options.stream, operand, footprint_of(operand.major, rows, problem.k),
                 problem.copies_of(operand), problem.input);
    copy->upload();
  };
  if (on_host.a) stage_input(a, staged.a, problem.m);
  if (on_host.b) stage_input(b, staged.b, problem.n);
  if (on_host.c) {
    c.emplace(device, options.stream, staged.c, Footprint{problem.m, problem.n}, problem.batch,
              problem.c.type);
    if (problem.beta != 0) c->upload();
  }

  const char* const kernel = queue_on_device(device, staged, options);
  device.synchronize(options.stream);
  if (c) {
    c_is_intact = problem.beta == 0;
    c->download();
    device.synchronize(options.stream);
  }
  return kernel;
}

}  // namespace fastgemm
