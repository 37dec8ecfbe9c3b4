#include "tools/bench/timing.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace fastgemm::bench {
namespace {

constexpr int kMostCalls = 100;
constexpr std::chrono::milliseconds kPause{200};
constexpr double kLongCallMicroseconds = 0.5e6;
constexpr int kRoundsOfLongCalls = 3;

void start(Contender& contender, double once, const Options& options) {
  contender.times.clear();
  contender.calls = static_cast<int>(
      std::clamp<double>(options.batch_microseconds / std::max(once, 1e-3), 1, kMostCalls));
}

void time_round(Contender& contender, Workload& workload, int round) {
  if (contender.calls == 0) return;
  if (round >= kRoundsOfLongCalls && contender.times.back() > kLongCallMicroseconds) return;
  contender.times.push_back(workload.time(contender.multiply, contender.calls));
}

}  // namespace

double Contender::median() {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void time_interleaved(std::vector<Contender>& contenders, Workload& workload,
                      const Options& options) {
  for (Contender& each : contenders) each.times = {workload.time(each.multiply, 1)};
  // Among many kernels, one that is hopeless for the shape is not worth more than that one call.
  const bool many = contenders.size() > 8;
  const double hopeless =
      2 * std::ranges::min_element(contenders, {}, &Contender::times)->times[0] + 20;
  for (Contender& each : contenders) {
    const double once = each.times[0];
    if (!many || once <= hopeless || !each.is_forced) start(each, once, options);
  }
  for (int round = 0; round < options.rounds; ++round) {
    for (Contender& each : contenders) time_round(each, workload, round);
  }
}

void time_apart(std::vector<Contender>& contenders, Workload& workload, const Options& options) {
  for (Contender& each : contenders) {
    std::this_thread::sleep_for(kPause);
    workload.time(each.multiply, 1);  // wakes its threads and the GPU
    start(each, workload.time(each.multiply, 1), options);
    for (int round = 0; round < options.rounds; ++round) time_round(each, workload, round);
  }
}

}  // namespace fastgemm::bench
