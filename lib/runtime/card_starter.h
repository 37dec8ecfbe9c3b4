// Starts the card in the background, so that no call waits for it.
#pragma once

#include <atomic>
#include <span>

#include "core/element.h"

namespace fastgemm {

// Those that FASTGEMM_WARM prepares for.
inline constexpr std::array kUsualTypes{Element::f64, Element::f32};

class CardStarter {
 public:
  // Only a process's first call does anything. After the driver has started, one product of each of
  // these `types` takes the first-time costs of staging and of loading kernels.
  void start(std::span<const Element> types) noexcept;

  // In the child of a fork that came meanwhile, it stays so.
  bool is_running() const { return state_ == State::running; }
  bool has_failed() const { return state_ == State::failed; }
  bool is_ready() const { return state_ == State::ready; }

  // The driver cannot be shut down while it starts, so the process's exit calls this.
  void stop();

 private:
  enum class State : std::uint8_t { idle, running, ready, failed };

  std::atomic<State> state_{State::idle};
  std::atomic<int> process_{0};
  std::atomic<bool> is_exiting_{false};
};

}  // namespace fastgemm
