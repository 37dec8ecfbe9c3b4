#include "runtime/runtime.h"

#include <unistd.h>

#include <cstdlib>

#include "core/cores.h"
#include "core/error.h"
#include "core/fork.h"
#include "core/message.h"
#include "cuda/probe.h"
#include "worker/server.h"

namespace fastgemm {
namespace {

static_assert(std::is_trivially_destructible_v<Runtime>);
constinit Runtime the_runtime;

Cores count_cores() {
  const cpu_set_t allowed = process_cores();
  return {CPU_COUNT(&allowed), static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN))};
}

}  // namespace

Runtime& runtime() { return the_runtime; }

std::unique_ptr<Settings> settings_from_environment() {
  // secure_getenv keeps a set-user-ID program from loading a library of the user's choice.
  return std::make_unique<Settings>(parse_settings(secure_getenv, count_cores()));
}

const Settings& Runtime::read_settings() {
  const Settings* made = nullptr;
  const Settings& kept = settings_.get([&] {
    std::unique_ptr<const Settings> settings = settings_from_environment();
    made = settings.get();
    return settings;
  });
  if (made == &kept) {
    for (const std::string& warning : kept.warnings) print_message("{}", warning);
  }
  return kept;
}

OffloadPolicy& Runtime::offload_policy() {
  return offload_policy_.get([&] {
    return std::make_unique<OffloadPolicy>(settings().cpu.cores, settings().staging.threads);
  });
}

// The child of a fork has the driver's state and our buffers, perhaps locked, but not their
// threads.
void Runtime::claim_gpu() {
  const int depth = fork_depth();
  int first = fork_depth_of_gpu_;
  if (first == kNotTried && fork_depth_of_gpu_.compare_exchange_strong(first, depth)) return;
  if (first != depth) {
    throw Error(FASTGEMM_DEVICE_ERROR, "CUDA cannot be used in the child of a fork");
  }
}

int Runtime::count_gpus() {
  claim_gpu();
  return count_devices();
}

Device& Runtime::open_gpu(int ordinal) {
  claim_gpu();
  return open_device(ordinal);
}

std::optional<int> Runtime::programs_gpu() const {
  const int first = fork_depth_of_gpu_;
  return first == kNotTried || first == fork_depth() ? Probe().programs_gpu() : std::nullopt;
}

void warn_of_missing_gpu(const Settings& settings, int gpus) {
  if (!settings.gpu || *settings.gpu < gpus) return;
  warn_once(Warning::no_such_gpu, "ignoring FASTGEMM_GPU={}; use a number from 0 to {}",
            *settings.gpu, gpus - 1);
}

int Runtime::gpu_for_host_calls(const Settings& settings) {
  warn_of_missing_gpu(settings, count_gpus());
  return worker::choose_gpu(orders_from(settings), count_gpus());
}

Supervisor& Runtime::supervisor() {
  Supervisor* kept = supervisor_;
  if (kept != nullptr && kept->made_at_fork_depth == fork_depth()) return *kept;
  auto made = std::make_unique<Supervisor>();
  return supervisor_.compare_exchange_strong(kept, made.get()) ? *made.release() : *kept;
}

StagingLock Runtime::lock_staging(Device& device) {
  std::unique_lock finding(maps_mutex_);
  auto& all = staging_.get(std::make_unique<std::map<Device*, GpuStaging>>);
  GpuStaging& gpu = all.try_emplace(&device, device, settings().staging).first->second;
  finding.unlock();
  return gpu.lock();
}

Scratch* Runtime::scratch_of(Device& device) {
  ScratchApi* const api = device.scratch_api();
  if (api == nullptr) return nullptr;
  const std::lock_guard finding(maps_mutex_);
  auto& all = scratch_.get(std::make_unique<std::map<Device*, Scratch>>);
  return &all.try_emplace(&device, device, *api).first->second;
}

}  // namespace fastgemm
