#include "diagnostics/usage/call_meter.h"

#include <bit>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <utility>

#include "core/scopes.h"
#include "diagnostics/process_tally.h"
#include "runtime/floating_point_scope.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;

thread_local CallMeter* of_offer = nullptr;

thread_local struct {
  std::uint64_t seen;
  std::uint64_t unmetered;
  std::uint64_t due;  // to the call that is about to be metered
} small_calls;

struct Sample {
  StreamTimer timer;
  TallyKey key;
  double work;
  double weight;
  double loading_seconds;  // for which the GPU may have waited for the call
};

struct Samples {
  static constexpr std::size_t kMostPending = 1024;

  const int made_at_fork_depth = fork_depth();  // a child cannot use its parent's events
  std::mutex mutex;
  std::deque<Sample> pending;
  std::atomic<bool> is_full{false};
};
constinit Lazy<Samples> the_samples;

Samples* samples() {
  Samples& all = the_samples.get([] {
    // After CUDA's own handler, so that it runs before that.
    static_cast<void>(std::atexit(collect_gpu_times));
    return std::make_unique<Samples>();
  });
  return all.made_at_fork_depth == fork_depth() ? &all : nullptr;
}

// Work mostly ends in the order in which it was queued, so a quick look stops at unfinished work.
void collect(Samples& all, bool is_quick) {
  const std::scoped_lock lock(all.mutex);
  for (auto sample = all.pending.begin(); sample != all.pending.end();) {
    const StreamTimer::Reading reading = sample->timer.poll();
    if (!reading.is_finished && is_quick) break;
    if (Tally* const tally = reading.seconds ? the_tally() : nullptr) {
      double seconds = *reading.seconds;
      if (seconds > sample->loading_seconds) seconds -= sample->loading_seconds;
      tally->add(sample->key, {.calls = 0,
                               .sampled_seconds = sample->weight * seconds,
                               .sampled_work = sample->weight * sample->work});
    }
    sample = reading.is_finished ? all.pending.erase(sample) : std::next(sample);
  }
  all.is_full = all.pending.size() >= Samples::kMostPending;
}

// Of the calls of one kind, all of the first `quota`, and then ever fewer, at random.
bool is_due(std::uint64_t kind, std::uint64_t quota) {
  static constinit std::array<std::atomic<std::uint64_t>, 4096> calls{};
  const std::uint64_t number = ++calls[(kind * kMixer >> 32) % calls.size()];
  return (number * kMixer >> 24) % number < quota;
}

// A summary is not worth a failure of the program's call.
template <class Body>
void unnoticed(const Body& body) noexcept {
  const CallScope scope;
  const FloatingPointScope floating_point;
  try {
    body();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  }
}

bool is_counting() noexcept {
  if (runtime().settings_if_read() == nullptr) unnoticed([] { runtime().settings(); });
  const Settings* const settings = runtime().settings_if_read();
  return settings != nullptr && settings->counts_calls;
}

}  // namespace

bool leave_small_call_unmetered() noexcept {
  constexpr std::uint64_t kAllMetered = 1000;
  const std::uint64_t number = ++small_calls.seen;
  // One in 32, and unevenly, so that a loop's calls all get their turns.
  if (number > kAllMetered && number * kMixer >> 59 != 0) {
    ++small_calls.unmetered;
    return true;
  }
  small_calls.due = std::exchange(small_calls.unmetered, 0);
  return false;
}

void CallMeter::start(const Call& call) noexcept {
  if (!is_counting()) return;
  calls_ += std::exchange(small_calls.due, 0);
  const auto size_class = [](std::int64_t size) -> std::int64_t {
    return std::bit_width(static_cast<std::uint64_t>(size));
  };
  size_class_ = {
      'N', 'N', size_class(call.m), size_class(call.n), size_class(call.k), size_class(call.batch)};
  const bool has_type = call.input >= 0;
  const auto input = static_cast<Element>(call.input);
  multiply_adds_ = has_type && is_complex(input) ? 4 : 1;
  for (const std::int64_t size : {call.m, call.n, call.k, call.batch})
    multiply_adds_ *= static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0));
  if (is_half_a_product(call.signature)) multiply_adds_ /= 2;
  start(call.routine, has_type ? name_of(input) : "other");
}

void CallMeter::start(const char* routine, const char* type) noexcept {
  if (!is_counting()) return;
  routine_ = routine;
  type_ = type;
  if (const std::optional<Stream> stream = find_stream_ ? find_stream_() : std::nullopt) {
    std::uint64_t kind =
        reinterpret_cast<std::uintptr_t>(routine) + std::hash<std::string_view>()(type);
    for (const std::int64_t size : {size_class_.m, size_class_.n, size_class_.k, size_class_.batch})
      kind = kind * 67 + static_cast<std::uint64_t>(size);
    is_captured_ = is_being_captured(*stream);
    // Calls of unknown sizes differ more, so they need more samples.
    if (!is_captured_ && is_due(kind, multiply_adds_ != 0 ? 12 : 128)) {
      unnoticed([&] {
        Samples* const all = samples();
        if (all == nullptr) return;
        collect(*all, true);
        is_sampled_ = !all->is_full && on_gpu_.start(*stream);
      });
    }
  }
  on_host_.emplace();
}

void CallMeter::stop() noexcept {
  if (!on_host_) return;
  unnoticed([&] {
    const double seconds = on_host_->seconds();
    const bool has_sample = is_sampled_ && on_gpu_.stop();
    TallyKey key =
        TallyKey::of(routine_, size_class_, reason_ != nullptr ? reason_ : "", Peer::usage);
    std::string_view(type_).copy(key.type.data(), key.type.size() - 1);
    std::string_view(side_).copy(key.side.data(), key.side.size() - 1);
    const double flops = 2 * static_cast<double>(multiply_adds_);
    if (Tally* const tally = the_tally()) {
      tally->add(key, {.calls = calls_,
                       .seconds = only_queues_ ? 0 : seconds,
                       .flops = flops * static_cast<double>(calls_),
                       .captured = is_captured_ ? calls_ : 0});
    }
    if (!has_sample) return;
    // A slow call has probably loaded a kernel, so it counts only if no other was timed. A solver
    // is slow because it waits for its own work.
    constexpr double kLongestLaunch = 300e-6;
    const bool is_slow = seconds > kLongestLaunch;
    Samples& all = *samples();
    const std::scoped_lock lock(all.mutex);
    all.pending.push_back({.timer = on_gpu_,
                           .key = key,
                           .work = flops > 0 ? flops : 1,
                           .weight = is_slow ? 1e-9 / seconds : 1,
                           .loading_seconds = is_slow && flops > 0 ? seconds : 0});
  });
}

void collect_gpu_times() noexcept {
  unnoticed([] {
    if (Samples* const all = the_samples.if_made() != nullptr ? samples() : nullptr)
      collect(*all, false);
  });
}

CallMeter* meter_of_offer() { return of_offer; }

}  // namespace fastgemm

fastgemm::CallMeter* fastgemm_private_begin_metering(fastgemm::CallMeter* meter) noexcept {
  return std::exchange(fastgemm::of_offer, meter);
}

void fastgemm_private_end_metering(fastgemm::CallMeter* outer) noexcept {
  std::exchange(fastgemm::of_offer, outer)->stop();
}
