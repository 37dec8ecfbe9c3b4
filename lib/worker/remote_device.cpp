#include "worker/remote_device.h"

#include <mutex>
#include <utility>

#include "core/error.h"

namespace fastgemm::worker {
namespace {

using Kind = Command::Kind;

std::uintptr_t number_of(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

}  // namespace

void RemoteDevice::throw_if_failed() const {
  if (mailbox_.has_failed) throw Error(mailbox_.failure.status, mailbox_.failure.message.data());
  if (has_given_up_) throw Error(FASTGEMM_DEVICE_ERROR, "the GPU is busy, or its worker is gone");
}

template <class Condition>
void RemoteDevice::wait_until(const Condition& holds) {
  constexpr double kSecondsBeforeAsking = 1e-3;
  std::uint32_t progress = mailbox_.progress;
  Stopwatch stalled;
  spin_until([&] {
    if (holds()) return true;
    if (std::exchange(progress, mailbox_.progress.load()) != mailbox_.progress) stalled = {};
    const double seconds = stalled.seconds();
    if (seconds > patience_ || (seconds > kSecondsBeforeAsking && mailbox_.worker.is_gone()))
      has_given_up_ = true;
    return needs_recovery();
  });
  throw_if_failed();
}

std::uint32_t RemoteDevice::send(const Command& command) {
  const std::lock_guard lock(sending_);
  const std::uint32_t place = mailbox_.sent.value();
  wait_until([&] { return place - mailbox_.done.value() < Mailbox::kCommands; });
  mailbox_.commands[place % Mailbox::kCommands] = command;
  mailbox_.sent.set(place + 1);
  return place + 1;
}

// Only one thread asks at a time.
std::size_t RemoteDevice::ask(const Command& command) {
  const std::uint32_t count = send(command);
  wait_until([&] {
    const std::uint32_t done = mailbox_.done.value();
    if (done != count && !mailbox_.may_spin) mailbox_.done.sleep_while(done, 1e-3);
    return mailbox_.done.has_reached(count);
  });
  return mailbox_.reply;
}

bool RemoteDevice::catch_up(double seconds, FunctionRef<bool> is_still_wanted) noexcept {
  const Stopwatch waited;
  for (std::uint32_t done = 0; (done = mailbox_.done.value()) != mailbox_.sent.value();) {
    if (waited.seconds() > seconds || mailbox_.worker.is_gone() || !is_still_wanted()) return false;
    mailbox_.done.sleep_while(done, 0.01);
  }
  return true;
}

bool RemoteDevice::recover(double seconds, FunctionRef<bool> is_still_wanted) noexcept {
  if (!catch_up(seconds, is_still_wanted)) return false;
  const std::uint32_t place = mailbox_.sent.value();
  mailbox_.commands[place % Mailbox::kCommands] = {Kind::recover};
  mailbox_.sent.set(place + 1);
  if (!catch_up(seconds, is_still_wanted) || mailbox_.has_failed) return false;
  for (std::size_t event = 0; event < recordings_.size(); ++event)
    mailbox_.reached[event] = recordings_[event].load();
  has_given_up_ = false;
  return true;
}

void* RemoteDevice::allocate(std::size_t bytes, Stream stream) {
  const bool has_room = ask({Kind::allocate, number_of(stream), 0, bytes}) != 0;
  return has_room ? reinterpret_cast<void*>(kArena) : nullptr;
}

void RemoteDevice::release(void* /*memory*/, Stream stream) noexcept {
  try {
    send({Kind::release, number_of(stream)});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): recovery releases it too
  }
}

std::size_t RemoteDevice::free_bytes() { return ask({Kind::free_bytes}); }

void* RemoteDevice::allocate_pinned(std::size_t bytes) {
  const std::size_t first = pinned_bytes_.fetch_add(bytes);
  if (first + bytes > mailbox_.buffer_bytes)
    throw Error(FASTGEMM_INTERNAL_ERROR, "the shared buffers are used up");
  return buffers_of(mailbox_) + first;
}

void RemoteDevice::copy(const Copy& copy, Stream stream) {
  send({.kind = Kind::copy, .stream = number_of(stream), .copy = copy});
}

void RemoteDevice::load(const Problem& problem, const Plan& plan, void* /*workspace*/) {
  send({.kind = Kind::load, .problem = problem, .plan = PortablePlan(plan)});
}

void RemoteDevice::run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) {
  send({.kind = Kind::run,
        .stream = number_of(stream),
        .problem = problem,
        .plan = PortablePlan(plan),
        .other = {workspace}});
}

void RemoteDevice::store(const Problem& problem, const Output& sums, Stream stream) {
  send({.kind = Kind::store, .stream = number_of(stream), .problem = problem, .other = sums});
}

void RemoteDevice::synchronize(Stream stream) { ask({Kind::synchronize, number_of(stream)}); }

int RemoteDevice::judge(const Problem& /*problem*/, const Output& /*theirs*/,
                        GpuVerdict* /*verdicts*/, Stream /*stream*/) {
  throw Error(FASTGEMM_INTERNAL_ERROR, "calls on host memory are judged on the CPU");
}

void RemoteDevice::record(Event event, Stream stream) {
  send({Kind::record, number_of(stream), number_of(event), ++recordings_[number_of(event)]});
}

void RemoteDevice::wait(Stream stream, Event event) {
  send({Kind::wait, number_of(stream), number_of(event)});
}

void RemoteDevice::wait_on_host(Event event) {
  const std::size_t latest = recordings_[number_of(event)];
  wait_until([&] { return mailbox_.reached[number_of(event)] >= latest; });
}

}  // namespace fastgemm::worker
