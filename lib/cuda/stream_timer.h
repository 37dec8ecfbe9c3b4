// Times work on a stream with two events, and never waits for them. It uses whichever context is
// current, and starts nothing: without a driver or a context it measures nothing.
#pragma once

#include <optional>

#include "cuda/device.h"

namespace fastgemm {

bool is_being_captured(Stream stream);

// Plain data: whoever has started one must poll it until it is finished.
class StreamTimer {
 public:
  // Each returns false, and leaves nothing to poll, if it fails. No capture may be under way on the
  // stream.
  bool start(Stream stream);
  bool stop();

  struct Reading {
    bool is_finished;
    std::optional<double> seconds{};  // none if the work failed, or its context has gone
  };
  Reading poll() const;

 private:
  void destroy_events() const;

  Stream stream_ = nullptr;
  Event first_ = nullptr;
  Event last_ = nullptr;
  int gpu_ = 0;
  unsigned long long context_id_ = 0;
};

}  // namespace fastgemm
