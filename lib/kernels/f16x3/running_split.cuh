// Splits a row in registers as it streams past, for the kernel that has no pre-pass for A.
//
// The row's peak is not known in advance, so each chunk of k gets a scale of its own. Four
// neighbouring lanes hold a row between them: of every 8 k, each has two neighbours.
#pragma once

#include "kernels/f16x3/arithmetic.cuh"
#include "kernels/f16x3/short_sums.cuh"

namespace fastgemm {

template <int kChunk>
class RunningSplit {
 public:
  static constexpr int kCount = kChunk / 4;
  static_assert(kMostShortTerms < kCount, "a chunk without zeros must rule a short row out");

  // The k of this lane's values that are not zero. They are kept apart, since they live in memory.
  using Positions = int[kMostShortTerms];

  // Merges the four lanes' positions, as short_sums.cuh takes them.
  class Terms {
   public:
    FASTGEMM_DEVICE Terms(const Positions& positions, int count)
        : positions_(positions), count_(count) {}

    FASTGEMM_DEVICE int next() {
      const int mine = taken_ < count_ ? positions_[taken_] : kNoTerm;
      // Without a sign, kNoTerm comes after all others.
      const int first = across_row(mine, [](unsigned x, unsigned y) { return least(x, y); });
      taken_ += first == mine ? 1 : 0;
      return first;
    }

   private:
    const Positions& positions_;
    int count_;
    int taken_ = 0;
  };

  // A row past the operand's edge may hold anything, and need not be split accurately.
  explicit FASTGEMM_DEVICE RunningSplit(bool exists) : exists_(exists) {}

  // Where in the chunk this lane's value number `index` lies.
  static FASTGEMM_DEVICE int depth_of(int index) {
    return index / 2 * 8 + lane_index() % 4 * 2 + index % 2;
  }

  // Splits this lane's share of a chunk.
  FASTGEMM_DEVICE void split(const float (&values)[kCount], SplitPair (&pairs)[kCount / 2]) {
    const float lanes_peak = peak_or_nan_of(values);
    if (lanes_peak == 0 && terms_ == 0) fractions_ |= kStartsEmpty;
    if (lanes_peak != 0) terms_ = least(terms_ + kUnlisted, kTooMany);
    const float peak = across_row(lanes_peak, ptx::max_or_nan);
    peak_ = ptx::max_or_nan(peak_, peak);
    // Clamped, so that the unscaled sums stay in range. Smaller values then count as loss, and
    // larger ones become Inf; either way the guard marks what they reach.
    exponent_ = __float_as_uint(fminf(fmaxf(peak, 0x1p-60F), 0x1p60F)) & kInfinityBits;
    split_values(values, scale(), pairs);
    fractions_ |= __float_as_uint(fmaf(fabsf(values[0]), scale().first, kAboveAllPeaks));
  }

  // Whether the chunk just split has zeros or tiny values. Most have none.
  FASTGEMM_DEVICE bool may_have_loss(const float (&values)[kCount],
                                     const Tolerances& tolerances) const {
    return exists_ & (smallest_of(values) < tolerances.least_lossless * unscale());
  }

  // The whole warp calls this.
  FASTGEMM_DEVICE void add_loss(const float (&values)[kCount], const Tolerances& tolerances) {
    const LossLimits limits{tolerances.least_lossless * unscale(), kMostLoss * unscale()};
    const float loss = limits.loss_of(values);
    // Zeros lose nothing. There is no register for the vanishing part, so it is weighed at once.
    if (!ptx::warp_any(loss != 0)) return;
    loss_ += fmaf(tolerances.over_typical - 1, limits.vanishing_of(values), loss);
  }

  // Whether this lane had anything in the chunk just split, and its row may still be short. If
  // the chunk also has zeros, `list_terms` must follow.
  FASTGEMM_DEVICE bool has_new_terms() const { return (terms_ & kUnlisted) != 0; }

  // The chunk starts at `first_l`.
  FASTGEMM_DEVICE void list_terms(const float (&values)[kCount], int first_l,
                                  Positions& positions) {
    std::uint32_t nonzeros = nonzeros_in(values);
    const int long_fractions = have_few_bits(values) ? terms_ & kLongFractions : kLongFractions;
    if (!has_new_terms()) return;
    int count = terms_ % kLongFractions;
    // With no new terms, those that are unlisted filled an earlier chunk.
    if (nonzeros == 0 || !is_short_row(count + __popc(nonzeros), long_fractions == 0)) {
      terms_ = kTooMany;
      return;
    }
#pragma unroll 1
    for (; nonzeros != 0; nonzeros &= nonzeros - 1)
      positions[count++] = first_l + depth_of(__ffs(static_cast<int>(nonzeros)) - 1);
    terms_ = count + long_fractions;
  }

  FASTGEMM_DEVICE Terms terms(const Positions& positions, bool is_short) const {
    return {positions, is_short ? terms_ % kLongFractions : 0};
  }

  // Undoes the scale of the chunk just split.
  FASTGEMM_DEVICE float unscale() const { return __uint_as_float(exponent_) * 0x1p-14F; }

  // In the row's own units. Its first term says only whether it is short.
  FASTGEMM_DEVICE RowSummary summary(const Tolerances& tolerances) const {
    const int count = across_row(terms_ < kUnlisted ? terms_ % kLongFractions : kTooMany,
                                 [](int x, int y) { return x + y; });
    const bool is_short = is_short_row(
        count, (across_row(terms_, [](int x, int y) { return x | y; }) & kLongFractions) == 0);
    const float loss =
        weighed_loss(tolerances, across_row(loss_, [](float x, float y) { return x + y; }), 0,
                     kMostLoss * 0x1p-14F * fmaxf(peak_, 0x1p-60F));
    // No chunk had a larger unit than the peak's, so this errs towards a coarser grain.
    const std::uint32_t fractions = across_row(fractions_, [](auto x, auto y) { return x | y; });
    const float grain = (fabsf(__uint_as_float(fractions)) - kAboveAllPeaks) *
                        __uint_as_float(__float_as_uint(peak_) & kInfinityBits) * 0x1p-14F;
    RowSummary summary = summarise_row({exists_ ? peak_ : 0, 0, exists_ ? loss : 0, grain_of(grain),
                                        exists_ && is_short ? 0 : kNoTerm});
    summary.uneven = (fractions & kStartsEmpty) != 0;
    return summary;
  }

 private:
  // What `terms_` holds above the count of this lane's listed terms.
  static constexpr int kLongFractions = 32;
  static constexpr int kUnlisted = 64;
  static constexpr int kTooMany = 2 * kUnlisted;
  // Kept in the sign of `fractions_`, for want of a register.
  static constexpr std::uint32_t kStartsEmpty = 1U << 31;
  // Added to a scaled value, it leaves that value in the fraction's bits, in fixed point.
  static constexpr float kAboveAllPeaks = 0x1p16F;

  FASTGEMM_DEVICE PowerOfTwo scale() const {
    return {__uint_as_float(__float_as_uint(0x1p127F) - exponent_) * 0x1p14F, 1};
  }

  template <class T, class Combine>
  static FASTGEMM_DEVICE T across_row(T value, Combine combine) {
    value = combine(value, ptx::shuffle_xor(value, 1));
    return combine(value, ptx::shuffle_xor(value, 2));
  }

  bool exists_;
  std::uint32_t exponent_ = 0;  // the bits of the chunk's peak, without a fraction
  float peak_ = 0;
  float loss_ = 0;
  std::uint32_t fractions_ = 0;  // of one value in each chunk
  int terms_ = 0;
};

}  // namespace fastgemm
