// What a comparison has found, by routine, shape and kernel. It has a fixed size and takes no lock,
// so a command's processes can all add to one in a shared file, and none has to exit cleanly.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "core/call.h"

namespace fastgemm {

// `fastgemm compare` names its shared file in this variable.
inline constexpr const char* kTallyFileVariable = "FASTGEMM_COMPARE_TALLY";

enum class Peer : std::uint8_t {
  host_blas,
  cublas,
  none,   // the call went to cuBLAS alone
  usage,  // it is only counted, for FASTGEMM_SUMMARY
};

struct TallyKey {
  std::array<char, 40> routine{};  // empty in the row for whatever found no row of its own
  CallShape shape{};
  std::array<char, 96> kernel{};  // or why the call was passed on
  Peer peer = Peer::host_blas;
  // For Peer::usage, whose shape is the number of bits in each size.
  std::array<char, 8> type{};
  std::array<char, 12> side{};

  static TallyKey of(const char* routine, const CallShape& shape, const char* kernel,
                     Peer peer = Peer::host_blas);
  bool is_others() const { return routine[0] == '\0'; }
  auto operator<=>(const TallyKey&) const = default;
};

struct Finding {
  std::uint64_t calls = 1;
  double seconds = 0;
  double peer_seconds = 0;  // in the host BLAS, or in cuBLAS
  double worst = 0;         // difference of an element, as a share of what is allowed
  double of_tolerance = 0;  // the same for a call's difference in norm
  double difference = 0;    // from cuBLAS's result, relative and in norm

  // For Peer::usage. Work is counted in flops, or in calls if those are not known.
  double flops = 0;
  double sampled_seconds = 0;  // on the GPU
  double sampled_work = 0;
  std::uint64_t captured = 0;  // calls that went into a CUDA graph

  bool within_bounds() const { return worst <= 1 && of_tolerance <= 1; }
  void add(const Finding& other);
};

struct TallyRow {
  TallyKey key;
  Finding finding;
};

// All zero bytes are an empty Tally.
class Tally {
 public:
  static constexpr std::size_t kRows = 4096;

  // Maps the file, which must be of this class's size, or fresh memory if `file` is -1. The mapping
  // is shared with the children of a fork, and is never undone. Null if it fails.
  static Tally* map(int file);

  void add(const TallyKey& key, const Finding& finding);
  void add_unchecked() { ++unchecked_; }

  std::vector<TallyRow> rows() const;  // the costliest for the peer first
  std::uint64_t unchecked() const { return unchecked_; }

  int printed_by;  // the process that prints it at exit, or 0 if the command does

 private:
  enum class State : std::uint32_t { empty, claimed, ready };

  struct Row {
    std::atomic<State> state;
    TallyKey key;
    std::atomic<std::uint64_t> calls;
    std::atomic<double> seconds;
    std::atomic<double> peer_seconds;
    std::atomic<double> worst;
    std::atomic<double> of_tolerance;
    std::atomic<double> difference;
    std::atomic<double> flops;
    std::atomic<double> sampled_seconds;
    std::atomic<double> sampled_work;
    std::atomic<std::uint64_t> captured;
  };
  static_assert(std::atomic<double>::is_always_lock_free);

  Row& row_for(const TallyKey& key);

  std::atomic<std::uint64_t> unchecked_;
  std::array<Row, kRows> rows_;
  std::array<Row, 4> others_;  // by peer
};

}  // namespace fastgemm
