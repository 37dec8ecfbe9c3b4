// Decides whether a product in host memory is worth sending to the GPU. It starts from a model,
// and corrects it with the time that calls of each shape really take on this machine.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "plan/gpu_profile.h"
#include "routines/lowering.h"

namespace fastgemm {

// Takes no lock, so it survives a fork. A race between threads only disturbs an estimate.
class OffloadPolicy {
 public:
  // What is known about shapes that are within a factor of two of each other.
  struct Record {
    std::atomic<std::uint64_t> key{0};
    std::atomic<int> cpu_samples{0};
    std::atomic<double> cpu_seconds_per_flop{0};
    std::atomic<int> gpu_samples{0};
    std::atomic<double> gpu_over_model{1};
    std::atomic<double> seconds_for_trials{0};  // earned by ordinary calls, spent by trials
    std::atomic<int> trial_calls_left{0};
    std::atomic<bool> trial_is_on_gpu{false};
  };

  struct Choice {
    bool gpu;
    Record* record;
    double flops;
    double modelled_gpu_seconds;
    int callers;
    double cpu_seconds = 0;  // both as expected
    double gpu_seconds = 0;
    double cpu_effort = 1;  // of one flop, in FP32 ones
    bool is_trial = false;
  };

  // Counts the threads that are inside calls which might go to the GPU.
  class Caller {
   public:
    explicit Caller(OffloadPolicy& policy) : policy_(policy), count_(++policy.callers_) {}
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    ~Caller() { --policy_.callers_; }

    int count() const { return count_; }

   private:
    OffloadPolicy& policy_;
    int count_;
  };

  OffloadPolicy(int cpu_cores, int copy_threads);

  // Too small for any GPU to beat any CPU, so not worth timing either.
  // In integers, which raise no floating-point flag.
  static bool is_small(const Problem& problem) {
    std::int64_t flops = flops_per_term(problem);
    for (const std::int64_t size : {problem.batch, problem.m, problem.n, problem.k}) {
      if (__builtin_mul_overflow(flops, size, &flops)) return false;
    }
    return flops < 1 << 24;
  }

  // `gpu` is null unless a worker is ready. Then a choice of the GPU only asks for its start.
  // `callers` counts the threads inside such calls, which would have to take turns on the GPU.
  // `cpu_kind` stands for the BLAS and its number of threads.
  Choice choose(const Problem& problem, std::uint64_t cpu_kind, int callers, const GpuProfile* gpu);

  // A worker has ended. If it served no call, the next one starts later.
  void note_rest(bool was_used);

  void learn(const Choice& choice, double seconds);

 private:
  static int flops_per_term(const Problem& problem) {
    return (is_complex(problem.a.type) ? 4 : 1) * (is_half_a_product(problem) ? 1 : 2);
  }
  static double flops_of(const Problem& problem) {
    return flops_per_term(problem) * static_cast<double>(problem.batch) *
           static_cast<double>(problem.m) * static_cast<double>(problem.n) *
           static_cast<double>(problem.k);
  }

  double model_gpu_seconds(const Problem& problem, const GpuProfile* gpu) const;
  Record& record_for(const Problem& problem, std::uint64_t cpu);

  double peak_cpu_flops_;
  int copy_threads_;
  std::atomic<int> callers_{0};
  std::atomic<double> best_cpu_flops_{0};
  std::atomic<double> seconds_forgone_{0};
  std::atomic<int> workers_unused_{0};  // in a row
  std::array<Record, 1024> records_;
};

}  // namespace fastgemm
