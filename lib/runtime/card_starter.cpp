#include "runtime/card_starter.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "core/message.h"
#include "core/scopes.h"
#include "core/text.h"
#include "cuda/probe.h"
#include "plan/planner.h"
#include "runtime/floating_point_scope.h"
#include "runtime/runtime.h"
#include "staging/pipeline.h"

namespace fastgemm {
namespace {

// Large enough for every copying thread, and for the kernels of large products.
void warm_up(Device& device, Element type) {
  constexpr std::int64_t kSide = 2048;
  const auto bytes = static_cast<std::size_t>(kSide * kSide * size_of(type));
  const std::unique_ptr<void, void (*)(void*)> zeros(std::calloc(2, bytes), std::free);
  if (!zeros) return;
  const Settings& settings = runtime().settings();
  const Problem problem{.m = kSide,
                        .n = kSide,
                        .k = kSide,
                        .math = settings.defaults.math,
                        .a = {zeros.get(), kSide, 0, Major::k, type},
                        .b = {zeros.get(), kSide, 0, Major::mn, type},
                        .c = {static_cast<std::byte*>(zeros.get()) + bytes, kSide, 0, type}};
  const DeviceScope scope(device);
  const StagingLock staging = runtime().lock_staging(device);
  // The copying threads would spin while the kernels load, and slow the CPU's product. So a corner
  // that needs one thread loads them first.
  PlanRequest request = settings.defaults.request;
  request.filter = {{}, require_plan(problem, device.profile(), request).kernel};
  const Problem corner = problem.part({}, {1, 8, 8}).stretch(0, kLeastF16x3K);
  for (const Problem& each : {corner, problem})
    StagedGemm(each, {true, true, true}).run(staging.buffers, request);
}

void stop_starter() { runtime().card_starter().stop(); }

// The driver registers exit handlers as it starts, which would run before ours. But exit() destroys
// its own thread's variables before it calls any.
void stop_at_exit() {
  struct AtThreadExit {
    ~AtThreadExit() { stop_starter(); }
  };
  if (syscall(SYS_gettid) == getpid()) thread_local const AtThreadExit main_thread;
  static_cast<void>(std::atexit(stop_starter));
}

[[gnu::constructor]] void start_with_program() {
  const char* const wanted = secure_getenv("FASTGEMM_WARM");
  if (wanted != nullptr && trimmed(wanted) == "1") runtime().card_starter().start(kUsualTypes);
}

}  // namespace

void CardStarter::start(std::span<const Element> types) noexcept {
  State idle = State::idle;
  if (!state_.compare_exchange_strong(idle, State::running)) return;
  process_ = getpid();
  const auto work = [this](int callers_card, const std::vector<Element>& to_warm_up) {
    pthread_setname_np(pthread_self(), "fastgemm-start");
    const FloatingPointScope floating_point;
    State outcome = State::failed;
    try {
      const int card = runtime().card_for_host_calls(runtime().settings());
      Device& device = runtime().open_card(card != kCurrentDevice ? card : callers_card);
      static_cast<void>(std::atexit(stop_starter));
      outcome = State::ready;
      for (const Element type : to_warm_up) {
        if (!is_exiting_) warm_up(device, type);
      }
    } catch (const std::exception& error) {
      if (outcome == State::failed && runtime().settings().under_command)
        warn_once(Warning::gpu_not_used, "using the CPU, not the GPU: {}", error.what());
    }
    state_ = outcome;
  };
  try {
    runtime().settings();
    stop_at_exit();
    const SignalBlock signals;
    std::thread(work, Probe().current_card(), std::vector(types.begin(), types.end())).detach();
  } catch (const std::exception&) {
    state_ = State::idle;  // a later call tries again
  }
}

void CardStarter::stop() {
  is_exiting_ = true;
  while (is_running() && process_ == getpid())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace fastgemm
