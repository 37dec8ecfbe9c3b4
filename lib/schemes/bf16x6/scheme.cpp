// FP32 as six BF16 products. Its kernels split the operands as they read them, at any alignment.
#include "core/call.h"
#include "schemes/native/kernel_scheme.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::bf16x6 {
namespace {

class Bf16x6 final : public KernelScheme {
  bool takes(const KernelSpec& spec, const Problem& /*problem*/,
             bool /*is_forced*/) const override {
    return spec.format == Format::bf16x6;
  }

  Prepass prepass_for(const KernelSpec& /*spec*/, const Operand& /*operand*/,
                      bool /*first*/) const override {
    return Prepass::none;
  }

  std::int64_t longest_slice(const KernelSpec& spec) const override {
    if (spec.style == Style::tiled) return kMaxSize;
    if (spec.style != Style::staged) return 8192;
    return spec.family == Family::mma ? 2048 : 4096;
  }

  // Data with an Inf or with very large values takes a more careful pass; see bf16x6/passes.cuh.
  double worst_microseconds(const Problem& /*problem*/, const Plan& plan,
                            const GpuProfile& /*gpu*/) const override {
    // A thin kernel may meet the first of them late.
    const Style style = plan.kernel->style;
    const double with_care = style == Style::tiled ? 1.3 : (style == Style::staged ? 1.4 : 2);
    return with_care * plan.microseconds;
  }
};

constexpr Bf16x6 kBf16x6;

}  // namespace

constinit const Scheme* const scheme = &kBf16x6;

}  // namespace fastgemm::schemes::bf16x6
