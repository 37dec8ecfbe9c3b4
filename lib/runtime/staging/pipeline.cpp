#include "runtime/staging/pipeline.h"

#include <atomic>
#include <exception>
#include <mutex>

#include "runtime/staging/spin.h"

namespace fastgemm {
namespace {

// The threads' shared way through an itinerary. Whoever queues the last upload of a step also
// launches its kernel, so the card never waits for a thread to come round.
class Pipeline {
 public:
  Pipeline(const Job& job, const Schedule& schedule, Itinerary& itinerary, Station& station,
           Channels& channels, const PlanRequest& request)
      : job_(job),
        schedule_(schedule),
        itinerary_(itinerary),
        station_(station),
        device_(station.device()),
        channels_(channels),
        context_(device_.context()),
        request_(request),
        left_(schedule.steps.size()) {
    request_.workspace_limit = schedule.workspace_bytes;
    for (const Task& task : itinerary.tasks) ++left_of(task);
  }

  const char* run() {
    station_.crew().run(itinerary_.lanes, [this](int seat) { work(seat); });
    if (failure_) {
      drain();
      std::rethrow_exception(failure_);
    }
    return kernel_;
  }

 private:
  struct TasksLeft {
    std::size_t uploads = 0;
    std::size_t downloads = 0;
  };

  std::size_t& left_of(const Task& task) {
    return task.upload ? left_[task.step].uploads : left_[task.step].downloads;
  }

  Event multiplied(std::size_t step) const { return channels_.multiplied[step % kStepsInFlight]; }

  void work(int seat) noexcept {
    try {
      if (seat != 0) {
        const std::lock_guard turn(driver_);
        device_.adopt(context_);
      }
      Lane& lane = channels_.lanes[static_cast<std::size_t>(seat)];
      station_.equip(lane);
      while (Task* const task = take_task()) {
        task->upload ? upload(*task, lane) : download(*task, lane);
        finish(*task);
      }
    } catch (const std::exception&) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  bool may_start(const Task& task) const {
    return task.upload ? static_cast<std::int64_t>(retired_) > schedule_.steps[task.step].after
                       : launched_ > task.step;
  }

  // Null if there is none, or another thread has failed. A task is taken only once it may start, so
  // that a thread that loses its core while it waits holds nobody up.
  Task* take_task() {
    Task* taken = nullptr;
    spin_until([&] {
      std::size_t index = next_task_;
      if (failed_ || index == itinerary_.tasks.size()) return true;
      Task& task = itinerary_.tasks[index];
      if (may_start(task) && next_task_.compare_exchange_strong(index, index + 1)) taken = &task;
      return taken != nullptr;
    });
    return taken;
  }

  void finish(Task& task) {
    std::unique_lock lock(progress_);
    task.done = true;
    if (--left_of(task) != 0) return;
    while (retired_ < launched_ && left_[retired_].downloads == 0) ++retired_;
    // One thread at a time launches, in order, and also what becomes ready meanwhile.
    while (!launching_ && launched_ < left_.size() && left_[launched_].uploads == 0) {
      const std::size_t step = launched_;
      launching_ = true;
      lock.unlock();
      launch(step);
      lock.lock();
      launching_ = false;
      ++launched_;
    }
  }

  void launch(std::size_t step) {
    const Problem problem = on_card(job_, schedule_, schedule_.steps[step], station_.arena());
    const Plan plan = make_plan(problem, device_.info(), request_);
    if (step == 0) kernel_ = name_of(*plan.kernel).c_str();
    const std::lock_guard turn(driver_);
    device_.record(channels_.uploaded, channels_.up);
    device_.wait(channels_.compute, channels_.uploaded);
    device_.run(problem, plan, station_.arena(), channels_.compute);
    device_.record(multiplied(step), channels_.compute);
  }

  void upload(const Task& task, Lane& lane) {
    if (task.route == Route::none) return;
    const Panel& panel = itinerary_.panels[task.panel];
    if (task.route == Route::direct) return panel.upload_directly(device_, channels_.up);
    std::byte* const buffer = next_buffer(lane);
    const std::size_t bytes = panel.bytes_of(task.chunk);
    panel.pack(task.chunk, buffer);
    const std::lock_guard turn(driver_);
    device_.copy({panel.on_card(task.chunk), bytes, buffer, bytes, bytes, 1}, channels_.up);
    lane.in_use[lane.turn] = true;
    device_.record(lane.idle[lane.turn], channels_.up);
  }

  void download(const Task& task, Lane& lane) {
    // Were the stream to wait instead, it would hold up the chunks of the step before.
    if (multiplied_ <= task.step) {
      device_.wait_on_host(multiplied(task.step));
      multiplied_ = task.step + 1;
    }
    if (task.route == Route::none) return;
    const Panel& panel = itinerary_.panels[task.panel];
    const auto fetch = [&](auto queue_copy) {
      std::unique_lock turn(driver_);
      queue_copy();
      device_.record(lane.arrived, channels_.down);
      turn.unlock();
      device_.wait_on_host(lane.arrived);
    };
    if (task.route == Route::direct) {
      return fetch([&] { panel.download_directly(device_, channels_.down); });
    }
    std::byte* const buffer = next_buffer(lane);
    const std::size_t bytes = panel.bytes_of(task.chunk);
    fetch([&] {
      device_.copy({buffer, bytes, panel.on_card(task.chunk), bytes, bytes, 1}, channels_.down);
    });
    panel.unpack(task.chunk, buffer);
  }

  std::byte* next_buffer(Lane& lane) {
    lane.turn ^= 1;
    if (lane.in_use[lane.turn]) device_.wait_on_host(lane.idle[lane.turn]);
    lane.in_use[lane.turn] = false;
    return lane.buffers + lane.turn * station_.buffer_bytes();
  }

  void drain() noexcept {
    for (Stream stream : {channels_.up, channels_.compute, channels_.down}) {
      try {
        device_.synchronize(stream);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed stream is idle
      }
    }
  }

  const Job& job_;
  const Schedule& schedule_;
  Itinerary& itinerary_;
  Station& station_;
  Device& device_;
  Channels& channels_;
  Context context_;
  PlanRequest request_;
  const char* kernel_ = nullptr;

  std::atomic<std::size_t> next_task_ = 0;
  // Counts of steps. The second may lag; it only saves calls, which contend inside the driver.
  std::atomic<std::size_t> launched_ = 0;
  std::atomic<std::size_t> multiplied_ = 0;
  std::atomic<std::size_t> retired_ = 0;  // their memory is free again
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  // The driver takes calls one at a time anyway, but would put the threads that wait to sleep.
  SpinLock driver_;

  SpinLock progress_;  // for these two
  std::vector<TasksLeft> left_;
  bool launching_ = false;
};

}  // namespace

const char* StagedJob::run(Station& station, const PlanRequest& request) {
  Channels& channels = station.channels();
  try {
    schedule_ = station.reserve(job_, on_host_, request, channels.compute);
    itinerary_ = make_itinerary(job_, on_host_, schedule_, station);
    const char* const kernel =
        Pipeline(job_, schedule_, itinerary_, station, channels, request).run();
    station.tidy(channels.compute);
    return kernel;
  } catch (const std::exception&) {
    station.tidy(channels.compute);
    throw;
  }
}

}  // namespace fastgemm
