#include "runtime/offload_policy.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fastgemm {
namespace {

// Until it has measurements, the model assumes a fast CPU and a modest GPU and link.
constexpr double kCoreFlops = 100e9;
constexpr double kGpuFlops = 30e12;
constexpr double kThreadBytesPerSecond = 6e9;
constexpr double kLinkBytesPerSecond = 25e9;
constexpr double kBytesPerThread = 1 << 20;
constexpr double kGpuCallSeconds = 80e-6;
// A worker's start takes a core for a moment, so it waits until the GPU would have saved this much.
constexpr double kSecondsSavedToStart = 0.02;
constexpr double kFlopsToReachPeak = 1e9;

// How many times faster the GPU must seem. The first calls of a shape on the CPU are often slow.
constexpr int kTrustedSamples = 3;
constexpr double kMarginTrusted = 1.25;
constexpr double kMarginUnmeasured = 2;
constexpr double kMarginFewSamples = 4;
constexpr double kMarginToStart = 2;
constexpr double kLeastSecondsSaved = 250e-6;  // less is within the noise of a threaded BLAS

// The side that lost gets another try, for at most 2% of the time, and far less unless it is close.
// A trial takes several calls, since the first finds threads asleep and caches cold.
constexpr double kCloseRatio = 4;
constexpr int kCallsInTrial = 3;
constexpr double kTrialShare = 0.02;

constexpr int kRememberedGpuSamples = 14;

// The CPU's estimate falls at once but rises slowly, so a burst of slow calls moves none to the
// GPU.
double next_cpu_estimate(double estimate, double sample) {
  constexpr double kMostGrowth = 1.05;
  return std::min(sample, estimate * kMostGrowth);
}

// The GPU's is a running mean, since on busy cores some of its calls stall for a whole time slice.
double next_gpu_estimate(double estimate, double sample, int earlier_samples) {
  constexpr double kMostCredible = 5;
  return std::lerp(estimate, std::min(sample, estimate * kMostCredible),
                   1.0 / (earlier_samples + 2));
}

}  // namespace

OffloadPolicy::OffloadPolicy(int cpu_cores, int copy_threads)
    : peak_cpu_flops_(kCoreFlops * cpu_cores), copy_threads_(copy_threads) {}

double OffloadPolicy::model_gpu_seconds(const Problem& problem, const GpuProfile* gpu) const {
  // GPUs differ sixtyfold in FP64, so that is their own rate, once it is known.
  double gpu_flops = kGpuFlops;
  if (gpu != nullptr && part_of(problem.a.type) == Element::f64) {
    constexpr double kShareOfPeak = 0.8;
    gpu_flops = kShareOfPeak * 2e9 * gpu->info.clock_ghz * gpu->info.multiprocessors *
                std::max(gpu->rates.fma64, gpu->rates.mma64);
  }
  const auto bytes_of = [](std::int64_t copies, std::int64_t elements, Element type) {
    return static_cast<double>(copies) * static_cast<double>(elements) * size_of(type);
  };
  double bytes =
      bytes_of(problem.copies_of(problem.a), problem.m * problem.k, problem.a.type) +
      bytes_of(problem.batch, problem.m * problem.n, problem.c.type) * (problem.beta == 0 ? 1 : 2);
  if (problem.triangle == Triangle::none || problem.a.data != problem.b.data) {
    bytes += bytes_of(problem.copies_of(problem.b), problem.n * problem.k, problem.a.type);
  }
  const double threads = std::clamp<double>(bytes / kBytesPerThread, 1, copy_threads_);
  return kGpuCallSeconds + flops_of(problem) / gpu_flops +
         bytes / std::min(threads * kThreadBytesPerSecond, kLinkBytesPerSecond);
}

OffloadPolicy::Record& OffloadPolicy::record_for(const Problem& problem, std::uint64_t cpu) {
  std::uint64_t key = cpu;
  const auto mix = [&](auto part) {
    key = std::rotl((key ^ static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15, 23);
  };
  for (const std::int64_t size : {problem.batch, problem.m, problem.n, problem.k}) {
    mix(std::bit_width(static_cast<std::uint64_t>(size)));
  }
  mix(problem.a.type);
  mix(problem.a.major);
  mix(problem.b.major);
  mix(problem.beta == 0);
  mix(problem.triangle);
  mix(problem.structure.operation);

  // Two places for each key, so that two shapes of one loop seldom evict each other.
  Record* record = &records_[key % records_.size()];
  if (record->key != key && record->key != 0) record = &records_[(key >> 32) % records_.size()];
  if (record->key.exchange(key) != key) {
    record->cpu_samples = 0;
    record->gpu_samples = 0;
    record->gpu_over_model = 1;
    record->seconds_for_trials = 0;
    record->trial_calls_left = 0;
  }
  return *record;
}

OffloadPolicy::Choice OffloadPolicy::choose(const Problem& problem, std::uint64_t cpu_kind,
                                            int callers, const GpuProfile* gpu) {
  Record& record = record_for(problem, cpu_kind);
  Choice choice{false, &record, flops_of(problem), model_gpu_seconds(problem, gpu), callers};
  choice.cpu_effort = part_of(problem.a.type) == Element::f64 ? 2 : 1;
  const int samples = record.cpu_samples;
  const double best_seen = best_cpu_flops_;
  const double assumed_flops =
      best_seen > 0 ? std::min(peak_cpu_flops_, 2 * best_seen) : peak_cpu_flops_;
  const double cpu = choice.flops * (samples > 0 ? +record.cpu_seconds_per_flop
                                                 : choice.cpu_effort / assumed_flops);
  choice.cpu_seconds = cpu;
  const double on_gpu = choice.modelled_gpu_seconds * record.gpu_over_model * callers;
  choice.gpu_seconds = on_gpu;
  double margin = samples == 0 ? kMarginUnmeasured : kMarginFewSamples;
  if (samples >= kTrustedSamples) margin = kMarginTrusted;

  if (gpu == nullptr) {
    if (cpu <= std::max(margin, kMarginToStart) * on_gpu + kLeastSecondsSaved) return choice;
    const double saved = (cpu - on_gpu) / callers;
    choice.gpu = seconds_forgone_.fetch_add(saved) + saved >
                 std::ldexp(kSecondsSavedToStart, workers_unused_);
    return choice;
  }
  choice.gpu = cpu > margin * on_gpu + kLeastSecondsSaved;
  const double winner = choice.gpu ? on_gpu : cpu;
  const double loser = choice.gpu ? cpu : on_gpu;
  const double remoteness = std::max(1.0, loser / (kCloseRatio * winner));
  const double earned = kTrialShare * winner / (remoteness * remoteness);
  if (record.trial_calls_left <= 0 &&
      record.seconds_for_trials.fetch_add(earned) > kCallsInTrial * loser) {
    record.trial_is_on_gpu = !choice.gpu;
    if (!choice.gpu) record.gpu_samples = 0;  // they are old
    record.trial_calls_left = kCallsInTrial;
  }
  if (record.trial_calls_left > 0) {
    --record.trial_calls_left;
    choice.gpu = record.trial_is_on_gpu;
    choice.is_trial = true;
  }
  return choice;
}

void OffloadPolicy::note_rest(bool was_used) {
  constexpr int kMostDoublings = 6;
  seconds_forgone_ = 0;
  workers_unused_ = was_used ? 0 : std::min(workers_unused_ + 1, kMostDoublings);
}

void OffloadPolicy::learn(const Choice& choice, double seconds) {
  if (seconds <= 0) return;
  Record& record = *choice.record;
  if (choice.is_trial) record.seconds_for_trials -= seconds;
  if (choice.gpu) {
    record.gpu_over_model = next_gpu_estimate(
        record.gpu_over_model, seconds / (choice.modelled_gpu_seconds * choice.callers),
        record.gpu_samples);
    record.gpu_samples = std::min(record.gpu_samples + 1, kRememberedGpuSamples);
    return;
  }
  const int samples = record.cpu_samples;
  const double per_flop = seconds / choice.flops;
  record.cpu_seconds_per_flop =
      samples == 0 ? per_flop : next_cpu_estimate(record.cpu_seconds_per_flop, per_flop);
  record.cpu_samples = std::min(samples + 1, kTrustedSamples);
  if (choice.flops >= kFlopsToReachPeak) {
    best_cpu_flops_ = std::max(+best_cpu_flops_, choice.cpu_effort * choice.flops / seconds);
  }
}

}  // namespace fastgemm
