// One line of results: one way for fastgemm to run a trial, beside one peer.
#pragma once

#include <string_view>
#include <vector>

#include "tools/bench/measure.h"

namespace fastgemm::bench {

struct Row {
  const Trial& trial;
  const Result& ours;
  const PeerResult* peer;  // null if the trial has none

  std::string_view memory() const { return kMemoryNames[static_cast<std::size_t>(trial.memory)]; }
  double ratio() const { return peer->microseconds / ours.microseconds; }
  // Of the arithmetic of a plain product.
  double share() const { return is_half_a_product(trial.mode.signature) ? 0.5 : 1; }
  double tflops() const {
    return (is_complex(trial.mode.type) ? 8e-6 : 2e-6) * share() *
           static_cast<double>(trial.shape.c_count()) * static_cast<double>(trial.shape.k) /
           ours.microseconds;
  }
};

inline std::vector<Row> rows_of(const Trial& trial, const Measurement& measurement) {
  std::vector<Row> rows;
  for (const Result& ours : measurement.ours) {
    for (const PeerResult& peer : measurement.peers) rows.push_back({trial, ours, &peer});
    if (measurement.peers.empty()) rows.push_back({trial, ours, nullptr});
  }
  return rows;
}

}  // namespace fastgemm::bench
