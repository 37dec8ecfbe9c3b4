#include "runtime/fake_device.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/unaligned.h"
#include "host/host_gemm.h"
#include "runtime/exact_product.h"
#include "runtime/heap.h"

namespace fastgemm::testing {
namespace {

constexpr int kNanByte = 0xff;

template <class Matrix>
std::size_t span_of(const Matrix& matrix, std::int64_t batch, std::int64_t rows,
                    std::int64_t cols) {
  return static_cast<std::size_t>((matrix.offset(batch - 1, rows - 1, cols - 1) + 1) *
                                  size_of(matrix.type));
}

}  // namespace

FakeDevice::FakeDevice() : queues_(1) {}

std::unique_lock<std::recursive_mutex> FakeDevice::begin_operation() {
  std::unique_lock lock(mutex_);
  const std::int64_t number = counts.operations++;
  if (controls.fail_at >= 0 &&
      (number == controls.fail_at || (controls.sticky && number > controls.fail_at))) {
    ++counts.failures;
    if (controls.sticky) {
      for (Queue& queue : queues_) {
        queue.finished += queue.work.size();
        queue.work.clear();
      }
    }
    throw Error(FASTGEMM_DEVICE_ERROR, "the fake device failed on demand");
  }
  return lock;
}

void FakeDevice::declare(const void* memory, std::size_t bytes, Kind kind) {
  const std::lock_guard lock(mutex_);
  ranges_[memory] = {bytes, kind, nullptr};
}

void FakeDevice::forget(const void* memory) {
  const std::lock_guard lock(mutex_);
  ranges_.erase(memory);
}

void* FakeDevice::own(std::size_t bytes, Kind kind) {
  const UnwatchedHeap unwatched;
  auto memory = std::make_unique<std::byte[]>(bytes);
  void* const data = std::memset(memory.get(), kNanByte, bytes);
  ranges_[data] = {bytes, kind, std::move(memory)};
  return data;
}

const FakeDevice::Range* FakeDevice::range_of(const void* memory, std::size_t bytes) const {
  auto range = ranges_.upper_bound(memory);
  if (range == ranges_.begin()) return nullptr;
  --range;
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(range->first);
  return offset + bytes <= range->second.bytes ? &range->second : nullptr;
}

bool FakeDevice::holds(const void* memory, std::size_t bytes, Kind kind) {
  const std::lock_guard lock(mutex_);
  const Range* const range = range_of(memory, bytes);
  return range != nullptr && range->kind == kind;
}

void FakeDevice::reset() {
  ++context_;
  counts.pinned_bytes = 0;
  std::erase_if(ranges_, [](const auto& range) { return range.second.kind == Kind::pinned; });
}

bool FakeDevice::idle() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(queues_, [](const Queue& queue) { return queue.work.empty(); });
}

FakeDevice::Queue& FakeDevice::queue_of(Stream stream) {
  if (stream == nullptr) return queues_.front();
  Queue& queue = *static_cast<Queue*>(stream);
  counts.misuses += queue.context != context_;
  return queue;
}

FakeDevice::Mark FakeDevice::end_of(Stream stream) {
  Queue& queue = queue_of(stream);
  return {&queue, queue.finished + queue.work.size()};
}

void FakeDevice::enqueue(Stream stream, std::function<void()> work) {
  Queue& queue = queue_of(stream);
  queue.work.push_back(std::move(work));
  if (stream != nullptr && (controls.eager_streams >> queue.index % 3 & 1) != 0) {
    reach(end_of(stream));
  }
}

void FakeDevice::reach(Mark mark) {
  while (mark.queue != nullptr && mark.queue->finished < mark.position) {
    mark.queue->work.front()();
    mark.queue->work.pop_front();
    ++mark.queue->finished;
  }
}

ThreadState FakeDevice::enter() {
  const auto lock = begin_operation();
  ++counts.entered;
  return {};
}

void FakeDevice::leave(const ThreadState& /*before*/) noexcept {
  const std::lock_guard lock(mutex_);
  --counts.entered;
}

Context FakeDevice::context() {
  const auto lock = begin_operation();
  return {this, context_};
}

void FakeDevice::adopt(const Context& context) {
  const auto lock = begin_operation();
  counts.misuses += context.id != context_;
}

void* FakeDevice::allocate(std::size_t bytes, Stream /*stream*/) {
  const auto lock = begin_operation();
  if (counts.device_bytes + bytes > controls.capacity) return nullptr;
  counts.device_bytes += bytes;
  counts.peak_device_bytes = std::max(counts.peak_device_bytes, counts.device_bytes);
  return own(bytes, Kind::device);
}

void FakeDevice::release(void* memory, Stream stream) noexcept {
  const std::lock_guard lock(mutex_);
  reach(end_of(stream));
  counts.device_bytes -= ranges_.at(memory).bytes;
  ranges_.erase(memory);
}

std::size_t FakeDevice::free_bytes() {
  const auto lock = begin_operation();
  return controls.claimed_free != 0 ? controls.claimed_free
                                    : controls.capacity - counts.device_bytes;
}

void* FakeDevice::allocate_pinned(std::size_t bytes) {
  const auto lock = begin_operation();
  counts.pinned_bytes += bytes;
  return own(bytes, Kind::pinned);
}

Stream FakeDevice::create_stream() {
  const auto lock = begin_operation();
  const UnwatchedHeap unwatched;
  return &queues_.emplace_back(Queue{context_, queues_.size() - 1});
}

Event FakeDevice::create_event() {
  const auto lock = begin_operation();
  const UnwatchedHeap unwatched;
  return &events_.emplace_back();
}

bool FakeDevice::is_pinned(const void* memory, std::size_t bytes) {
  return holds(memory, bytes, Kind::pinned);
}

void FakeDevice::copy(const Copy& copy, Stream stream) {
  const auto lock = begin_operation();
  const UnwatchedHeap unwatched;
  const Range* const to = range_of(copy.to, (copy.lines - 1) * copy.to_pitch + copy.line_bytes);
  const Range* const from =
      range_of(copy.from, (copy.lines - 1) * copy.from_pitch + copy.line_bytes);
  if (to == nullptr || from == nullptr) {
    ++counts.misuses;
    return;
  }
  const std::size_t bytes = copy.lines * copy.line_bytes;
  if (from->kind == Kind::pinned) counts.bytes_up += bytes;
  if (to->kind == Kind::pinned) counts.bytes_down += bytes;
  for (const Range* range : {to, from}) {
    if (range->kind == Kind::pinned && !range->owned) counts.user_pinned_bytes_moved += bytes;
  }
  for (std::size_t line = 0; line < copy.lines; ++line) {  // a failure can stop it between lines
    enqueue(stream, [=] {
      std::memcpy(static_cast<std::byte*>(copy.to) + line * copy.to_pitch,
                  static_cast<const std::byte*>(copy.from) + line * copy.from_pitch,
                  copy.line_bytes);
    });
  }
}

void FakeDevice::run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) {
  gpu_is_busy.wait(true);
  const auto lock = begin_operation();
  const UnwatchedHeap unwatched;
  const auto& [m, n, k, batch, math, alpha, beta, a, b, c, triangle, whole_tiles, structure,
               fusion] = problem;
  const std::size_t scratch = plan.workspace_bytes;
  if ((problem.reads_inputs() && (!holds(a.data, span_of(a, batch, m, k), Kind::device) ||
                                  !holds(b.data, span_of(b, batch, n, k), Kind::device))) ||
      !holds(c.data, span_of(c, batch, m, n), Kind::device) ||
      (scratch != 0 && !holds(workspace, scratch, Kind::device))) {
    ++counts.misuses;
    return;
  }
  ++counts.kernels;
  counts.results += batch * m * n;
  enqueue(stream, [problem, workspace, scratch] {
    if (scratch != 0) std::memset(workspace, kNanByte, scratch);
    problem.structure.any() ? multiply_on_host(problem, HostBlas()) : multiply_plainly(problem);
  });
}

void FakeDevice::store(const Problem& problem, const Output& sums, Stream stream) {
  const auto lock = begin_operation();
  const UnwatchedHeap unwatched;
  enqueue(stream, [problem, sums] {
    if (sums.data == nullptr) return multiply_plainly(problem);
    with_type(sum_of(problem.c.type), [&]<class T>(T /*type*/) {
      store_plainly(problem, [&](std::int64_t batch, std::int64_t row, std::int64_t col) {
        return Scalar(widen(load_element<T>(sums.data, sums.offset(batch, row, col))));
      });
    });
  });
}

void FakeDevice::synchronize(Stream stream) {
  const std::lock_guard lock(mutex_);
  if (!controls.sticky) reach(end_of(stream));  // it reports a passing error only after the wait
  begin_operation();
  reach(end_of(stream));
}

void FakeDevice::record(Event event, Stream stream) {
  const auto lock = begin_operation();
  *static_cast<Mark*>(event) = end_of(stream);
}

void FakeDevice::wait(Stream stream, Event event) {
  const auto lock = begin_operation();
  const UnwatchedHeap unwatched;
  enqueue(stream, [this, mark = *static_cast<Mark*>(event)] { reach(mark); });
}

void FakeDevice::wait_on_host(Event event) {
  const auto lock = begin_operation();
  reach(*static_cast<Mark*>(event));
}

}  // namespace fastgemm::testing
