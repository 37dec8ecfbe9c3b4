#include "staging/pipeline.h"

#include <atomic>
#include <exception>
#include <mutex>

#include "core/error.h"
#include "core/symmetry.h"
#include "staging/spin.h"

namespace fastgemm {
namespace {

// Lets several threads work through a queue of transfers. Whoever queues the last upload of a step
// also launches its kernel, so the GPU never waits for a thread to come round.
class Pipeline {
 public:
  Pipeline(const Problem& problem, const Schedule& schedule, TransferQueue& queue,
           StagingBuffers& buffers, ContextResources& resources, const PlanRequest& request,
           NonFiniteResults& non_finite)
      : problem_(problem),
        schedule_(schedule),
        queue_(queue),
        buffers_(buffers),
        device_(buffers.device()),
        resources_(resources),
        context_(device_.context()),
        request_(request),
        non_finite_(non_finite),
        left_(schedule.steps.size()) {
    request_.workspace_limit = schedule.workspace_bytes;
    for (const Transfer& transfer : queue.transfers) ++left_of(transfer);
  }

  Plan run() {
    buffers_.pool().run(queue_.threads, [this](int index) { work(index); });
    if (failure_) {
      drain();
      std::rethrow_exception(failure_);
    }
    return first_plan_;
  }

 private:
  struct TransfersLeft {
    std::size_t uploads = 0;
    std::size_t downloads = 0;
  };

  std::size_t& left_of(const Transfer& transfer) {
    return transfer.upload ? left_[transfer.step].uploads : left_[transfer.step].downloads;
  }

  Event multiplied(std::size_t step) const { return resources_.multiplied[step % kStepsInFlight]; }

  void work(int index) noexcept {
    try {
      if (index != 0) {
        const std::lock_guard turn(driver_);
        device_.adopt(context_);
      }
      BufferPair& pair = resources_.pairs[static_cast<std::size_t>(index)];
      buffers_.prepare(pair);
      while (Transfer* const transfer = take_transfer()) {
        transfer->upload ? upload(*transfer, pair) : download(*transfer, pair);
        finish(*transfer);
      }
    } catch (const std::exception&) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  bool may_start(const Transfer& transfer) const {
    return transfer.upload
               ? static_cast<std::int64_t>(retired_) > schedule_.steps[transfer.step].after
               : launched_ > transfer.step;
  }

  // Null if there is none, or another thread has failed. A transfer is taken only once it may
  // start, so that a thread that loses its core while it waits holds nobody up.
  Transfer* take_transfer() {
    Transfer* taken = nullptr;
    spin_until([&] {
      std::size_t index = next_transfer_;
      if (failed_ || index == queue_.transfers.size()) return true;
      Transfer& transfer = queue_.transfers[index];
      if (may_start(transfer) && next_transfer_.compare_exchange_strong(index, index + 1))
        taken = &transfer;
      return taken != nullptr;
    });
    return taken;
  }

  void finish(Transfer& transfer) {
    std::unique_lock lock(progress_);
    transfer.done = true;
    if (--left_of(transfer) != 0) return;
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
    const Step& scheduled = schedule_.steps[step];
    const Problem problem = product_of(problem_, schedule_, scheduled, buffers_.arena());
    // A smaller block at the edge takes the plan of a whole one, so that equal rows round alike.
    Step at_corner = scheduled;
    at_corner.first = {};
    const Problem whole = product_of(problem_, schedule_, at_corner, buffers_.arena());
    const bool are_alike =
        symmetry_of(whole) == symmetry_of(problem) && whole.triangle == problem.triangle;
    const Plan plan = require_plan(are_alike ? whole : problem, device_.profile(), request_);
    if (step == 0) first_plan_ = plan;
    const std::lock_guard turn(driver_);
    device_.record(resources_.uploaded, resources_.up);
    device_.wait(resources_.compute, resources_.uploaded);
    device_.run(problem, plan, buffers_.arena(), resources_.compute);
    if (schedule_.ld_of_sums != 0 && scheduled.ends_block) {
      device_.store(on_gpu(problem_, schedule_, scheduled, buffers_.arena()), problem.c,
                    resources_.compute);
    }
    device_.record(multiplied(step), resources_.compute);
  }

  void upload(const Transfer& transfer, BufferPair& pair) {
    if (transfer.route == Route::none) return;
    const Submatrix& matrix = queue_.matrices[transfer.matrix];
    if (transfer.route == Route::direct) return matrix.upload_directly(device_, resources_.up);
    std::byte* const buffer = next_buffer(pair);
    const std::size_t bytes = matrix.bytes_of(transfer.chunk);
    matrix.pack(transfer.chunk, buffer);
    const std::lock_guard turn(driver_);
    device_.copy({matrix.on_gpu(transfer.chunk), bytes, buffer, bytes, bytes, 1}, resources_.up);
    pair.in_use[pair.turn] = true;
    device_.record(pair.idle[pair.turn], resources_.up);
  }

  void download(const Transfer& transfer, BufferPair& pair) {
    // Were the stream to wait instead, it would hold up the chunks of the step before.
    if (multiplied_ <= transfer.step) {
      device_.wait_on_host(multiplied(transfer.step));
      multiplied_ = transfer.step + 1;
    }
    if (transfer.route == Route::none) return;
    const Submatrix& matrix = queue_.matrices[transfer.matrix];
    const auto fetch = [&](auto queue_copy) {
      std::unique_lock turn(driver_);
      queue_copy();
      device_.record(pair.arrived, resources_.down);
      turn.unlock();
      device_.wait_on_host(pair.arrived);
    };
    if (transfer.route == Route::direct) {
      return fetch([&] { matrix.download_directly(device_, resources_.down); });
    }
    std::byte* const buffer = next_buffer(pair);
    const std::size_t bytes = matrix.bytes_of(transfer.chunk);
    fetch([&] {
      device_.copy({buffer, bytes, matrix.on_gpu(transfer.chunk), bytes, bytes, 1},
                   resources_.down);
    });
    if (problem_.structure.is_triangular()) wait_for_turn(transfer);
    matrix.unpack(transfer.chunk, buffer);
    note_non_finite(transfer, buffer);
  }

  // These results overwrite what others are computed from. If they do so in order, the CPU can take
  // over at any point.
  void wait_for_turn(const Transfer& transfer) {
    spin_until([&] { return arrived_ == transfer.place || failed_; });
    if (arrived_ != transfer.place) throw Error(FASTGEMM_DEVICE_ERROR, "an earlier copy failed");
    ++arrived_;
  }

  void note_non_finite(const Transfer& transfer, const std::byte* buffer) {
    if (problem_.structure.any() || non_finite_.seen >= non_finite_.at.size()) return;
    const Extent& block = schedule_.steps[transfer.step].first;
    for (const std::optional<Extent>& at : queue_.matrices[transfer.matrix].find_non_finite(
             transfer.chunk, buffer, part_of(problem_.c.type))) {
      const std::size_t place = at ? non_finite_.seen++ : non_finite_.at.size();
      if (at && place < non_finite_.at.size())
        non_finite_.at[place] = {block.batch + at->batch, block.m + at->m, block.n + at->n};
    }
  }

  std::byte* next_buffer(BufferPair& pair) {
    pair.turn ^= 1;
    if (pair.in_use[pair.turn]) device_.wait_on_host(pair.idle[pair.turn]);
    pair.in_use[pair.turn] = false;
    return pair.buffers + pair.turn * buffers_.buffer_bytes();
  }

  void drain() noexcept {
    for (Stream stream : {resources_.up, resources_.compute, resources_.down}) {
      try {
        device_.synchronize(stream);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed stream is idle
      }
    }
  }

  const Problem& problem_;
  const Schedule& schedule_;
  TransferQueue& queue_;
  StagingBuffers& buffers_;
  Device& device_;
  ContextResources& resources_;
  Context context_;
  PlanRequest request_;
  NonFiniteResults& non_finite_;
  Plan first_plan_;

  std::atomic<std::size_t> next_transfer_ = 0;
  // Counts of steps. The second may lag; it only saves calls, which contend inside the driver.
  std::atomic<std::size_t> launched_ = 0;
  std::atomic<std::size_t> multiplied_ = 0;
  std::atomic<std::size_t> retired_ = 0;  // their memory is free again
  std::atomic<std::size_t> arrived_ = 0;  // downloads
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  // The driver takes calls one at a time anyway, but would put the threads that wait to sleep.
  SpinLock driver_;

  SpinLock progress_;  // for these two
  std::vector<TransfersLeft> left_;
  bool launching_ = false;
};

}  // namespace

void StagedCall::prepare(StagingBuffers& buffers, PlanRequest request) {
  schedule_ = buffers.reserve(problem_, on_host_, request, buffers.resources().compute);
  request.workspace_limit = schedule_.workspace_bytes;
  const Problem first = product_of(problem_, schedule_, schedule_.steps.front(), buffers.arena());
  Device& device = buffers.device();
  device.load(first, require_plan(first, device.profile(), request), buffers.arena());
}

Plan StagedCall::run(StagingBuffers& buffers, const PlanRequest& request, int most_threads) {
  ContextResources& resources = buffers.resources();
  try {
    schedule_ = buffers.reserve(problem_, on_host_, request, resources.compute);
    queue_ = make_transfer_queue(problem_, schedule_, buffers, most_threads);
    const Plan plan =
        Pipeline(problem_, schedule_, queue_, buffers, resources, request, non_finite_).run();
    buffers.release_large_arena(resources.compute);
    return plan;
  } catch (const std::exception&) {
    buffers.release_large_arena(resources.compute);
    throw;
  }
}

}  // namespace fastgemm
