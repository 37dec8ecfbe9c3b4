#include "diagnostics/compare/tally.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <string_view>

namespace fastgemm {
namespace {

// Most of a finding is zero, and an atomic addition is slow.
template <class T>
void add_to(std::atomic<T>& sum, T value) {
  if (value != 0) sum += value;
}

void raise_to(std::atomic<double>& largest, double value) {
  double seen = largest;
  while (seen < value && !largest.compare_exchange_weak(seen, value)) {
  }
}

}  // namespace

TallyKey TallyKey::of(const char* routine, const CallShape& shape, const char* kernel, Peer peer) {
  TallyKey key{.shape = shape, .peer = peer};
  std::string_view(routine).copy(key.routine.data(), key.routine.size() - 1);
  std::string_view(kernel).copy(key.kernel.data(), key.kernel.size() - 1);
  return key;
}

void Finding::add(const Finding& other) {
  calls += other.calls;
  seconds += other.seconds;
  peer_seconds += other.peer_seconds;
  worst = std::max(worst, other.worst);
  of_tolerance = std::max(of_tolerance, other.of_tolerance);
  difference = std::max(difference, other.difference);
  flops += other.flops;
  sampled_seconds += other.sampled_seconds;
  sampled_work += other.sampled_work;
  captured += other.captured;
}

Tally* Tally::map(int file) {
  struct stat status {};
  if (file != -1 && (fstat(file, &status) != 0 || status.st_size != sizeof(Tally))) return nullptr;
  void* const memory = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE,
                            MAP_SHARED | (file == -1 ? MAP_ANONYMOUS : 0), file, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<Tally*>(memory);
}

Tally::Row& Tally::row_for(const TallyKey& key) {
  constexpr std::size_t kMostProbes = 64;
  const std::hash<std::string_view> of_text;
  std::uint64_t hash = of_text(key.routine.data()) + of_text(key.kernel.data());
  for (const std::int64_t size : {key.shape.m, key.shape.n, key.shape.k, key.shape.batch}) {
    hash = (hash + static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15;
  }
  for (std::size_t probe = 0; probe < kMostProbes; ++probe) {
    Row& row = rows_[((hash >> 32) + probe) % kRows];
    State state = row.state;
    if (state == State::empty && row.state.compare_exchange_strong(state, State::claimed)) {
      row.key = key;
      row.state = State::ready;
      return row;
    }
    // The owner of a claimed row may have been killed, so never wait for it. rows() merges twins.
    if (state == State::ready && row.key == key) return row;
  }
  return others_[static_cast<std::size_t>(key.peer)];
}

void Tally::add(const TallyKey& key, const Finding& finding) {
  Row& row = row_for(key);
  add_to(row.seconds, finding.seconds);
  add_to(row.peer_seconds, finding.peer_seconds);
  add_to(row.flops, finding.flops);
  add_to(row.sampled_seconds, finding.sampled_seconds);
  add_to(row.sampled_work, finding.sampled_work);
  add_to(row.captured, finding.captured);
  raise_to(row.worst, finding.worst);
  raise_to(row.of_tolerance, finding.of_tolerance);
  raise_to(row.difference, finding.difference);
  row.calls += finding.calls;
}

std::vector<TallyRow> Tally::rows() const {
  std::map<TallyKey, Finding> merged;
  const auto merge = [&](const TallyKey& key, const Row& row) {
    if (row.calls == 0) return;
    merged.try_emplace(key, Finding{.calls = 0})
        .first->second.add({row.calls, row.seconds, row.peer_seconds, row.worst, row.of_tolerance,
                            row.difference, row.flops, row.sampled_seconds, row.sampled_work,
                            row.captured});
  };
  for (const Row& row : rows_) merge(row.key, row);
  for (const Peer peer : {Peer::host_blas, Peer::cublas, Peer::none, Peer::usage})
    merge({.peer = peer}, others_[static_cast<std::size_t>(peer)]);
  std::vector<TallyRow> result;
  result.reserve(merged.size());
  for (const auto& [key, finding] : merged) result.push_back({key, finding});
  std::ranges::stable_sort(result, std::greater(), [](const TallyRow& row) {
    return std::pair(row.finding.peer_seconds, row.finding.calls);
  });
  return result;
}

}  // namespace fastgemm
