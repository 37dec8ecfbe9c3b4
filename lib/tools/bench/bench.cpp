#include "tools/bench/bench.h"

#include <unistd.h>

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <new>

#include "core/error.h"
#include "core/message.h"
#include "tools/bench/csv_file.h"
#include "tools/bench/fields.h"
#include "tools/bench/measure.h"
#include "tools/bench/routines.h"
#include "tools/bench/table.h"

namespace fastgemm::bench {
namespace {

// Says on a terminal what is being measured, for as long as it lives.
class StatusLine {
 public:
  explicit StatusLine(const std::string& text) : is_shown_(isatty(STDERR_FILENO) == 1) {
    if (is_shown_) static_cast<void>(std::fputs(text.c_str(), stderr));
  }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() {
    if (is_shown_) static_cast<void>(std::fputs("\r\033[K", stderr));
  }

 private:
  bool is_shown_;
};

std::string name_of(const Trial& trial) {
  const Dataset& data = trial.shape.data;
  return to_string(trial.shape) + " " + std::string(trial.mode.name) + " in " +
         std::string(kMemoryNames[static_cast<std::size_t>(trial.memory)]) + " memory" +
         (data == Dataset{} ? "" : " on " + to_string(data) + " data");
}

std::vector<Trial> list_trials(const Options& options, const Machine& machine) {
  std::vector<Trial> trials;
  for (const Memory memory : machine.memories) {
    std::vector<Mode> modes = options.modes;
    if (modes.empty()) {
      modes.assign(kModes.begin(), kModes.begin() + (memory == Memory::device ? kDefaultModes : 1));
    }
    for (const Mode& mode : modes) {
      for (const Shape& shape : options.shapes) {
        trials.push_back({shape, mode, memory});
        // So that a shape that does not suit is refused before any is measured.
        if (shape.has_beta && (memory == Memory::host || mode.signature != Signature::GEMM ||
                               std::ranges::count(machine.peers, Peer::cutlass) != 0))
          throw InputError("--beta is only for gemm in device memory, beside cuBLAS or no peer");
        if (mode.signature != Signature::GEMM)
          call_of_routine(trials.back(), nullptr, nullptr, nullptr);
      }
    }
  }
  return trials;
}

std::optional<Measurement> measure_if_it_fits(const std::string& progress, const Trial& trial,
                                              const Options& options, const Machine& machine) {
  std::string why = "it could not be allocated";
  try {
    const StatusLine status(progress + " measuring " + name_of(trial));
    return measure(trial, options, machine);
  } catch (const Error& error) {
    if (error.status() != FASTGEMM_OUT_OF_MEMORY) {
      throw std::runtime_error(name_of(trial) + ": " + error.what());
    }
    why = error.what();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  print_message("skipping {}, which is too large: {}", name_of(trial), why);
  return std::nullopt;
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw std::runtime_error("could not write the table");
}

bool measure_all(const Options& options) {
  const Machine machine(options);
  std::optional<CsvFile> csv;
  if (!options.csv_file.empty()) csv.emplace(options.csv_file, machine.gpu);
  const Dataset& first = options.shapes.front().data;
  const bool data_varies =
      std::ranges::any_of(options.shapes, [&](const Shape& shape) { return shape.data != first; });
  fmt::print("fastgemm {}, on {} data\n{}\n", fastgemm_version(),
             data_varies ? "several kinds of" : to_string(first), machine.description());
  Table table(data_varies);
  std::size_t done = 0;
  std::size_t measured = 0;
  std::size_t wrong = 0;
  std::size_t skipped = 0;
  const std::vector<Trial> trials = list_trials(options, machine);
  for (const Trial& trial : trials) {
    flush_output();
    const std::string progress = std::to_string(++done) + "/" + std::to_string(trials.size());
    const auto measurement = measure_if_it_fits(progress, trial, options, machine);
    if (!measurement) {
      ++skipped;
      continue;
    }
    for (const std::string& note : measurement->notes)
      print_message("{}: {}", name_of(trial), note);
    table.add(progress, trial, *measurement);
    for (const Row& row : rows_of(trial, *measurement)) {
      if (csv) csv->add(row);
    }
    measured += measurement->ours.size();
    wrong += std::ranges::count_if(
        measurement->ours, [](const Result& result) { return !result.deviation.is_right(); });
  }
  table.print_means();
  flush_output();
  if (wrong != 0) print_message("results out of bounds: {}", wrong);
  if (skipped != 0) print_message("skipped as too large: {}", skipped);
  if (measured + skipped == 0) print_message("no kernel that was asked for serves these shapes");
  return measured != 0 && wrong + skipped == 0;
}

}  // namespace

std::string help_text() {
  return R"(usage: fastgemm bench SHAPES... [OPTION]...
Checks and times fastgemm beside cuBLAS and the CPU's BLAS, where those can be loaded.

SHAPES, of column-major matrices:
  MxNxK[:OP][:BATCH]       as in 4096x4096x4096, 512x8x64:TN or 64x64x64:1000
  FILE                     CSV with the columns m, n, k and, if wanted, group, transa, transb,
                           batch, fastgemm_data
  random:SEED:COUNT        made-up shapes

options, in which a LIST is separated by commas:
)" + describe_options();
}

int run(std::span<char*> words) {
  try {
    return measure_all(parse_options(words)) ? 0 : 1;
  } catch (const InputError& error) {
    print_message("{}", error.what());
    return 2;
  }
}

}  // namespace fastgemm::bench
