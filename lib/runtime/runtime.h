// All that the library keeps for a process: its settings, what it has learnt about where calls run
// faster, each caller's BLAS, and each GPU's staging buffers and scratch memory.
//
// Every part is made on first use, so loading the library does nothing. None is ever destroyed, so
// calls may come from constructors and exit handlers. Any thread may use it, and so may the child
// of a fork, which cannot use its parent's CUDA context, and gets a worker of its own.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "core/caller_table.h"
#include "core/lazy.h"
#include "runtime/caller_blas.h"
#include "runtime/gpu_staging.h"
#include "runtime/offload_policy.h"
#include "runtime/settings.h"
#include "runtime/supervisor.h"
#include "scratch/scratch.h"

namespace fastgemm {

class Tally;

class Runtime {
 public:
  // Throws only if the heap is full.
  const Settings& settings() {
    const Settings* const ready = settings_.if_made();
    return ready != nullptr ? *ready : read_settings();
  }

  // For Python, which has no other way to change them once they are read. The old ones stay valid.
  void replace_settings(std::unique_ptr<const Settings> settings) {
    settings_.replace(std::move(settings));
  }
  const Settings* settings_if_read() const { return settings_.if_made(); }

  Supervisor& supervisor();
  OffloadPolicy& offload_policy();
  CallerTable<CallerBlas>& callers(Spelling spelling) {
    return callers_[static_cast<std::size_t>(spelling)];
  }
  std::atomic<Tally*>& tally() { return tally_; }  // null until the first call is compared

  // These three start the driver, and throw an Error that says why a GPU cannot be used.
  int count_gpus();
  Device& open_gpu(int ordinal);
  // FASTGEMM_GPU; failing that, by the process's rank; failing that, kCurrentDevice.
  int gpu_for_host_calls(const Settings& settings);

  // The GPU on which the program has a CUDA context, if it has one that this process can use.
  std::optional<int> programs_gpu() const;

  // Waits for other threads' staged calls on that GPU.
  StagingLock lock_staging(Device& device);

  // Null for a GPU without memory pools.
  Scratch* scratch_of(Device& device);

 private:
  static constexpr int kNotTried = -1;

  const Settings& read_settings();
  void claim_gpu();

  Lazy<const Settings> settings_;
  std::atomic<Supervisor*> supervisor_{nullptr};
  Lazy<OffloadPolicy> offload_policy_;
  std::array<CallerTable<CallerBlas>, 4> callers_;
  std::atomic<Tally*> tally_{nullptr};
  std::atomic<int> fork_depth_of_gpu_{kNotTried};
  std::mutex maps_mutex_;
  Lazy<std::map<Device*, GpuStaging>> staging_;
  Lazy<std::map<Device*, Scratch>> scratch_;
};

Runtime& runtime();

std::unique_ptr<Settings> settings_from_environment();

// If FASTGEMM_GPU names none of this many.
void warn_of_missing_gpu(const Settings& settings, int gpus);

}  // namespace fastgemm
