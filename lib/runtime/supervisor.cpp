#include "runtime/supervisor.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "core/message.h"
#include "core/scopes.h"
#include "core/text.h"
#include "cuda/probe.h"
#include "runtime/floating_point_scope.h"
#include "runtime/runtime.h"
#include "staging/pipeline.h"
#include "worker/connection.h"

namespace fastgemm {
namespace {

using namespace std::chrono_literals;

void stop_supervisor() { runtime().supervisor().stop(); }

// The driver registers exit handlers as it starts, which would run before ours. But exit() destroys
// its own thread's variables before it calls any.
void stop_at_exit() {
  struct AtThreadExit {
    ~AtThreadExit() { stop_supervisor(); }
  };
  if (syscall(SYS_gettid) == getpid()) thread_local const AtThreadExit main_thread;
  static constinit std::atomic<bool> is_registered = false;
  if (!is_registered.exchange(true)) static_cast<void>(std::atexit(stop_supervisor));
}

[[gnu::constructor]] void start_with_program() {
  const char* const wanted = secure_getenv("FASTGEMM_WARM");
  if (wanted != nullptr && trimmed(wanted) == "1") runtime().supervisor().warm_up();
}

// The worker needs a core too.
StagingLimits limits_beside_worker(const Settings& settings) {
  StagingLimits limits = settings.staging;
  if (limits.follows_blas && limits.threads == settings.cpu.cores && limits.threads > 4)
    --limits.threads;
  return limits;
}

}  // namespace

struct Supervisor::Session {
  Session(worker::Mailbox& box, const GpuProfile& gpu, const StagingLimits& limits)
      : mailbox(box), device(box, gpu), buffers(device, limits) {}

  // So that the first call waits neither for memory nor for kernels.
  void prepare_for(const std::vector<Problem>& expected, const Settings& settings,
                   FunctionRef<bool> is_still_wanted) {
    device.set_patience(settings.patience_seconds);
    try {
      for (const Problem& problem : expected)
        StagedCall(problem, {true, true, true}).prepare(buffers, settings.defaults.request);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call itself will meet that too
    }
    device.catch_up(settings.patience_seconds, is_still_wanted);
  }

  worker::Mailbox& mailbox;
  worker::RemoteDevice device;
  StagingBuffers buffers;
};

worker::Orders orders_from(const Settings& settings) {
  return {settings.gpu.value_or(kCurrentDevice), settings.cpu.local_rank.value_or(-1)};
}

Supervisor::Interest::~Interest() {
  supervisor_.last_wanted_ = Clock::now();
  --supervisor_.interested_;
}

void Supervisor::warm_up() noexcept {
  const auto square = [](std::int64_t side, Element type) {
    void* const nowhere = reinterpret_cast<void*>(std::uintptr_t{1} << 32);
    return Problem{.m = side,
                   .n = side,
                   .k = side,
                   .a = {nowhere, side, 0, Major::k, type},
                   .b = {nowhere, side, 0, Major::mn, type},
                   .c = {nowhere, side, 0, type}};
  };
  start(std::array{square(4096, Element::f64), square(2048, Element::f64),
                   square(4096, Element::f32), square(2048, Element::f32)},
        true);
}

void Supervisor::start(std::span<const Problem> expected, bool stays) noexcept {
  if (stays) stays_ = true;
  State absent = State::absent;
  if (is_exiting_ || Clock::now() < next_start_.load() ||
      !state_.compare_exchange_strong(absent, State::starting)) {
    return;
  }
  try {
    worker::Orders orders = orders_from(runtime().settings());
    const std::optional<int> programs_gpu = runtime().programs_gpu();
    if (programs_gpu && orders.gpu == kCurrentDevice && orders.local_rank < 0)
      orders.gpu = *programs_gpu;
    stop_at_exit();
    const SignalBlock signals;
    std::thread(&Supervisor::supervise, this, orders, std::vector(expected.begin(), expected.end()),
                programs_gpu.has_value())
        .detach();
  } catch (const std::exception&) {
    set_state(State::absent);  // a later call tries again
  }
}

void Supervisor::supervise(const worker::Orders& orders, const std::vector<Problem>& expected,
                           bool is_in_program) {
  pthread_setname_np(pthread_self(), "fastgemm-watch");
  const FloatingPointScope floating_point;
  State outcome = State::absent;
  try {
    const Settings& settings = runtime().settings();
    const StagingLimits limits = limits_beside_worker(settings);
    if (is_in_program) runtime().count_gpus();  // so that the child of a fork knows
    auto connection = std::make_unique<worker::Connection>(
        orders, StagingBuffers::most_pinned_bytes(limits), is_in_program);
    connection->wait_until_ready([&] { return !is_exiting_; });
    worker::Mailbox& mailbox = connection->mailbox();
    warn_of_missing_gpu(settings, mailbox.gpus);
    GpuProfile gpu = mailbox.profile();
    const GpuProfile* const known = gpu_;
    if (known == nullptr || known->info.name != gpu.info.name || known->rates != gpu.rates ||
        known->info.multiprocessors != gpu.info.multiprocessors) {
      gpu_ = new GpuProfile(std::move(gpu));
    }
    auto session = std::make_unique<Session>(mailbox, *gpu_, limits);
    session->prepare_for(expected, settings, [&] { return !is_exiting_; });
    connection->end_start();
    watch(*session, is_in_program);
    connection->dismiss();
    // Other threads may still be calling while the process exits.
    if (is_exiting_) kept_at_exit_ = {connection.release(), session.release()};
  } catch (const std::exception& error) {
    const auto* const ours = dynamic_cast<const Error*>(&error);
    const bool may_pass = ours == nullptr || ours->status() == FASTGEMM_OUT_OF_MEMORY ||
                          ours->status() == FASTGEMM_INTERNAL_ERROR;
    if (!may_pass) outcome = State::refused;
    pause_after_failure_ = std::exchange(was_used_, false)
                               ? 100ms
                               : std::min<Clock::duration>(2 * pause_after_failure_ + 100ms, 1min);
    next_start_ = Clock::now() + pause_after_failure_;
    if (runtime().settings().under_command && !stays_ && !is_exiting_)
      warn_once(Warning::gpu_not_used, "using the CPU, not the GPU: {}", error.what());
    const std::lock_guard lock(state_mutex_);
    failure_ = {};
    std::string_view(error.what()).copy(failure_.data(), failure_.size() - 1);
  }
  set_state(outcome);
}

// Returns when the worker is no longer wanted. Throws an Error if it is lost.
void Supervisor::watch(Session& session, bool is_in_program) {
  constexpr auto kRest = 1s;
  // Long enough for the driver to compile a kernel. A thread cannot be ended at all.
  const double recovery_seconds = is_in_program ? 1e9 : 4 * runtime().settings().patience_seconds;
  std::unique_lock call(call_mutex_);
  session_ = &session;
  was_used_ = false;
  last_wanted_ = Clock::now();
  call.unlock();
  set_state(State::ready);
  while (true) {
    std::unique_lock waiting(state_mutex_);
    const bool is_exiting =
        state_changed_.wait_for(waiting, 50ms, [&] { return is_exiting_.load(); });
    waiting.unlock();
    if (is_exiting) return;
    std::unique_lock lock(call_mutex_, std::try_to_lock);
    if (!lock) continue;
    if (session.device.needs_recovery() || session.mailbox.worker.is_gone()) {
      session_ = nullptr;
      set_state(State::recovering);
      lock.unlock();
      if (!session.device.recover(recovery_seconds, [&] { return !is_exiting_; }))
        throw Error(FASTGEMM_INTERNAL_ERROR, "the worker or its GPU has failed");
      session.buffers.release_arena(nullptr);
      lock.lock();
      session_ = &session;
      set_state(State::ready);
    }
    if (interested_ != 0 || Clock::now() - last_wanted_.load() < kRest) continue;
    session.buffers.release_arena(nullptr);
    if (is_in_program || (stays_ && !runtime().programs_gpu())) continue;
    session_ = nullptr;
    set_state(State::recovering);
    return runtime().offload_policy().note_rest(was_used_);
  }
}

std::optional<Supervisor::Lease> Supervisor::lease() {
  std::unique_lock lock(call_mutex_);
  if (is_exiting_ || session_ == nullptr || session_->device.needs_recovery()) return std::nullopt;
  was_used_ = true;
  return Lease{std::move(lock), session_->mailbox, session_->device, session_->buffers};
}

std::string Supervisor::why_not_ready() {
  const std::lock_guard lock(state_mutex_);
  return failure_[0] != 0 ? failure_.data() : "the GPU is busy, or its worker is gone";
}

void Supervisor::set_state(State state) {
  const std::lock_guard lock(state_mutex_);
  if (state == State::ready) failure_ = {};
  state_ = state;
  state_changed_.notify_all();
}

void Supervisor::wait_while_unsettled(double seconds) {
  std::unique_lock lock(state_mutex_);
  state_changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                          [&] { return state_ != State::starting && state_ != State::recovering; });
}

void Supervisor::stop() {
  std::unique_lock lock(state_mutex_);
  is_exiting_ = true;
  state_changed_.notify_all();
  state_changed_.wait(lock, [&] { return state_ == State::absent || state_ == State::refused; });
}

}  // namespace fastgemm
