#include "bench/options.h"

#include <charconv>
#include <stdexcept>

#include "bench/shapes.h"
#include "core/text.h"

namespace fastgemm::bench {

const char* const kUsage = R"(usage: fastgemm-bench SHAPES.csv [options]
Checks and times fastgemm beside cuBLAS. Lists are separated by commas.
In place of a file, random:SEED:COUNT makes up shapes.
  --group LIST    only these groups of the file
  --mode LIST     of fp32, strict, tf32, f16, bf16 (default: all)
  --kernel LIST   auto, a family, a kernel's name, PREFIX*, or all (default: auto)
  --split-k LIST  slices of k to force; 0 leaves it to the planner (default);
                  sweep tries each count that the planner weighs
  --peer NAME     cublas (default), or cutlass for its best sm_80 kernel
  --data NAME     normal (default), uniform, positive, lognormal, opposed, ...
  --rounds N      timed batches of calls, whose median counts (default: 7)
  --batch-us N    about how long a batch lasts (default: 3000)
  --csv FILE      also write the rows there
)";

namespace {

template <class Table, class NameOf>
std::size_t index_in(const Table& table, const std::string& word, NameOf name_of) {
  std::string valid;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (name_of(table[i]) == normalised(word)) return i;
    valid += (i == 0 ? "" : ", ") + std::string(name_of(table[i]));
  }
  throw std::runtime_error("'" + word + "' is not one of " + valid);
}

int number(const std::string& flag, const std::string& word, int least) {
  int value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size() || value < least) {
    throw std::runtime_error(flag + " takes whole numbers from " + std::to_string(least) +
                             ", not '" + word + "'");
  }
  return value;
}

void apply_flag(Options& options, const std::string& flag, const std::string& value) {
  const std::vector<std::string> list = split_fields(normalised(value), ',');
  if (flag == "--group") {
    options.groups = list;
  } else if (flag == "--mode") {
    options.modes.clear();
    for (const std::string& word : list) {
      options.modes.push_back(
          kModes[index_in(kModes, word, [](const Mode& mode) { return mode.name; })]);
    }
  } else if (flag == "--kernel") {
    options.kernels = list;
  } else if (flag == "--peer") {
    options.against_cutlass = index_in(std::array{"cublas", "cutlass"}, value,
                                       [](std::string_view name) { return name; }) == 1;
  } else if (flag == "--split-k" && list[0] == "sweep") {
    options.sweeps_slices = true;
  } else if (flag == "--split-k") {
    options.slices.clear();
    for (const std::string& word : list) options.slices.push_back(number(flag, word, 0));
  } else if (flag == "--data") {
    options.data = static_cast<testing::Data>(
        index_in(testing::kDataNames, value, [](std::string_view name) { return name; }));
  } else if (flag == "--rounds") {
    options.rounds = number(flag, value, 1);
  } else if (flag == "--batch-us") {
    options.batch_microseconds = number(flag, value, 1);
  } else if (flag == "--csv") {
    options.csv_file = value;
  } else {
    throw std::runtime_error("unknown option " + flag);
  }
}

}  // namespace

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--help" || words[i] == "-h") {
      options.help = true;
    } else if (!words[i].starts_with("--")) {
      options.shape_file = words[i];
    } else if (i + 1 == words.size()) {
      throw std::runtime_error(words[i] + " needs a value");
    } else {
      apply_flag(options, words[i], words[i + 1]);
      ++i;
    }
  }
  if (options.shape_file.empty() && !options.help)
    throw std::runtime_error("name a shape file; see --help");
  return options;
}

}  // namespace fastgemm::bench
