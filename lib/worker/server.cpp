#include "worker/server.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "core/error.h"
#include "core/stopwatch.h"

namespace fastgemm::worker {
namespace {

using Kind = Command::Kind;

void write_failure(Mailbox& mailbox, const std::exception& error) {
  const auto* const ours = dynamic_cast<const Error*>(&error);
  mailbox.failure = {ours != nullptr ? ours->status() : FASTGEMM_OUT_OF_MEMORY};
  std::string_view(error.what())
      .copy(mailbox.failure.message.data(), mailbox.failure.message.size() - 1);
}

class Server {
 public:
  Server(Mailbox& mailbox, Device& device)
      : mailbox_(mailbox), device_(device), context_(device.context().id), lanes_(1) {
    device.pin(buffers_of(mailbox), mailbox.buffer_bytes);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    try {
      check_context();
      release_arena(lane_of({}).stream);
      device_.unpin(buffers_of(mailbox_));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it all died with its context
    }
  }

  void run() {
    // A sleep costs a command tens of microseconds, which shows where many threads feed the GPU.
    constexpr double kSpinSeconds = 2e-3;
    constexpr double kPollSeconds = 50e-6;
    constexpr double kSleepSeconds = 0.05;
    Stopwatch since_command;
    for (std::uint32_t next = 0;;) {
      bool is_waiting = false;
      attempt([&] { is_waiting = poll_events(); });
      if (mailbox_.sent.value() != next) {
        const Command& command = mailbox_.commands[next % Mailbox::kCommands];
        if (command.kind == Kind::recover) mailbox_.has_failed = false;
        attempt([&] { carry_out(command); });
        ++mailbox_.progress;
        mailbox_.done.set(++next);
        since_command = {};
      } else if (!mailbox_.may_spin || since_command.seconds() > kSpinSeconds) {
        if (mailbox_.program.is_gone()) return;
        mailbox_.sent.sleep_while(next, is_waiting ? kPollSeconds : kSleepSeconds);
      }
    }
  }

 private:
  struct Recording {
    std::size_t event;
    std::size_t number;
  };
  struct Lane {
    Stream stream = nullptr;
    std::deque<Recording> pending{};  // in the order in which the stream reaches them
  };

  template <class Body>
  void attempt(const Body& body) {
    if (mailbox_.has_failed) return;
    try {
      body();
    } catch (const std::exception& error) {
      write_failure(mailbox_, error);
      mailbox_.has_failed = true;
    }
  }

  // The program may have reset the GPU, and our streams with it.
  void check_context() {
    if (device_.context().id != context_) throw Error(FASTGEMM_DEVICE_ERROR, "the GPU was reset");
  }

  // Returns whether any is still to be reached.
  bool poll_events() {
    bool is_waiting = false;
    for (Lane& lane : lanes_) {
      if (!lane.pending.empty()) check_context();
      while (!lane.pending.empty() && device_.is_reached(events_[lane.pending.front().event])) {
        mailbox_.reached[lane.pending.front().event] = lane.pending.front().number;
        ++mailbox_.progress;
        lane.pending.pop_front();
      }
      is_waiting = is_waiting || !lane.pending.empty();
    }
    return is_waiting;
  }

  void* translated(const void* pointer) const {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    if (address == 0) return nullptr;
    return address >= kArena ? arena_ + (address - kArena)
                             : buffers_of(mailbox_) + (address - mailbox_.buffers_in_program);
  }

  Problem translated(Problem problem) const {
    problem.a.data = translated(problem.a.data);
    problem.b.data = translated(problem.b.data);
    problem.c.data = translated(problem.c.data);
    return problem;
  }

  // Streams and events are made at their first use, so that a failure cannot lose one.
  Lane& lane_of(const Command& command) {
    if (command.stream >= lanes_.size()) lanes_.resize(command.stream + 1);
    Lane& lane = lanes_[command.stream];
    if (lane.stream == nullptr) lane.stream = device_.create_stream();
    return lane;
  }

  Event event_of(const Command& command) {
    Event& event = events_[command.event];
    if (event == nullptr) event = device_.create_event();
    return event;
  }

  void finish_all() {
    for (Lane& lane : lanes_) {
      if (lane.stream != nullptr) device_.synchronize(lane.stream);
    }
  }

  void release_arena(Stream stream) {
    if (arena_ == nullptr) return;
    finish_all();
    device_.release(arena_, stream);
    arena_ = nullptr;
  }

  void carry_out(const Command& command) {
    check_context();
    Lane& lane = lane_of(command);
    switch (command.kind) {
      case Kind::allocate:
        release_arena(lane.stream);
        arena_ = static_cast<std::byte*>(device_.allocate(command.number, lane.stream));
        mailbox_.reply = arena_ != nullptr ? 1 : 0;
        return;
      case Kind::release:
        return release_arena(lane.stream);
      case Kind::free_bytes:
        mailbox_.reply = device_.free_bytes();
        return;
      case Kind::copy: {
        Copy copy = command.copy;
        copy.to = translated(copy.to);
        copy.from = translated(copy.from);
        return device_.copy(copy, lane.stream);
      }
      case Kind::load:
        return device_.load(translated(command.problem), command.plan.on(device_.profile()),
                            arena_);
      case Kind::run:
        return device_.run(translated(command.problem), command.plan.on(device_.profile()),
                           translated(command.other.data), lane.stream);
      case Kind::store: {
        Output sums = command.other;
        sums.data = translated(sums.data);
        return device_.store(translated(command.problem), sums, lane.stream);
      }
      case Kind::synchronize:
        return device_.synchronize(lane.stream);
      case Kind::record:
        device_.record(event_of(command), lane.stream);
        std::erase_if(lane.pending, [&](Recording each) { return each.event == command.event; });
        return lane.pending.push_back({command.event, command.number});
      case Kind::wait:
        return device_.wait(lane.stream, event_of(command));
      case Kind::recover:
        for (Lane& each : lanes_) each.pending.clear();
        return release_arena(lane.stream);
    }
  }

  Mailbox& mailbox_;
  Device& device_;
  std::uint64_t context_;
  std::deque<Lane> lanes_;
  std::vector<Event> events_ = std::vector<Event>(Mailbox::kEvents);
  std::byte* arena_ = nullptr;
};

}  // namespace

int choose_gpu(const Orders& orders, int gpus) {
  if (orders.gpu != kCurrentDevice && orders.gpu < gpus) return orders.gpu;
  return orders.local_rank >= 0 ? orders.local_rank % gpus : kCurrentDevice;
}

void serve(Mailbox& mailbox, bool is_in_program) noexcept {
  mailbox.worker.hold();
  mailbox.has_begun = true;
  try {
    mailbox.gpus = count_devices();
    mailbox.ordinal = choose_gpu(mailbox.orders, mailbox.gpus);
    if (!is_in_program && is_exclusive(mailbox.ordinal))
      throw Error(FASTGEMM_NOT_SUPPORTED,
                  "the GPU takes only one process, so it is left to the program");
    Device& device = open_device(mailbox.ordinal);
    const DeviceScope scope(device);
    Server server(mailbox, device);
    mailbox.describe(device.profile());
    mailbox.stage.set(Mailbox::kReady);
    server.run();
  } catch (const std::exception& error) {
    write_failure(mailbox, error);
    mailbox.stage.set(Mailbox::kRefused);
  }
  mailbox.worker.let_go();
}

}  // namespace fastgemm::worker
