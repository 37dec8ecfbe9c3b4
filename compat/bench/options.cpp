#include "bench/options.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>

#include "bench/fields.h"
#include "bench/shape_file.h"
#include "bench/shapes.h"
#include "core/text.h"
#include "runtime/call_options.h"

namespace fastgemm::bench {
namespace {

constexpr int kMostRounds = 1000;
constexpr int kMostBatchMicroseconds = 10'000'000;
constexpr int kMostSlices = 65536;
constexpr std::array<std::string_view, 3> kPeerNames{"cublas", "cutlass", "blas"};

std::vector<std::string> expand_kernels(const std::string& word) {
  if (word == "auto" || parse_kernel_filter(word)) return {word};
  std::vector<std::string> names;
  if (word == "all" || word.ends_with('*')) {
    const std::string prefix = word == "all" ? "" : word.substr(0, word.size() - 1);
    for (const KernelSpec& spec : kCatalog) {
      if (name_of(spec).starts_with(prefix)) names.push_back(name_of(spec));
    }
  }
  if (names.empty()) {
    reject("--kernel", word, "auto, all, PREFIX*, " + std::string(kKernelFilterChoices));
  }
  return names;
}

// Returns false for an unknown flag.
bool apply_list(Options& options, const std::string& flag, const std::vector<std::string>& list) {
  const auto each = [&](auto parse) {
    std::vector<decltype(parse(flag))> values;
    values.reserve(list.size());
    for (const std::string& word : list) values.push_back(parse(word));
    return values;
  };
  if (flag == "--memory") {
    options.memories =
        each([&](auto& word) { return static_cast<Memory>(index_in(kMemoryNames, flag, word)); });
  } else if (flag == "--mode") {
    options.modes =
        each([&](auto& word) { return kModes[index_in(kModes, flag, word, &Mode::name)]; });
  } else if (flag == "--peer" && list == std::vector<std::string>{"none"}) {
    options.peers.emplace();
  } else if (flag == "--peer") {
    options.peers =
        each([&](auto& word) { return static_cast<Peer>(index_in(kPeerNames, flag, word)); });
  } else if (flag == "--kernel") {
    options.kernels.clear();
    for (const std::vector<std::string>& names : each(expand_kernels)) {
      options.kernels.insert(options.kernels.end(), names.begin(), names.end());
    }
  } else if (flag == "--data") {
    options.datasets.clear();
    for (const std::string& word : list) {
      const std::vector<Dataset> more = parse_datasets(flag, word);
      options.datasets.insert(options.datasets.end(), more.begin(), more.end());
    }
  } else if (flag == "--split-k" && list == std::vector<std::string>{"sweep"}) {
    options.sweeps_slices = true;
  } else if (flag == "--split-k") {
    options.slices = each(
        [&](auto& word) { return static_cast<int>(parse_number(flag, word, 0, kMostSlices)); });
  } else {
    return false;
  }
  return true;
}

void apply_flag(Options& options, const std::string& flag, const std::string& value) {
  if (flag == "--device") {
    options.device =
        FASTGEMM_DEVICE_AUTO + static_cast<int>(index_in(kPlacementNames, flag, value));
  } else if (flag == "--rounds") {
    options.rounds = static_cast<int>(parse_number(flag, value, 1, kMostRounds));
  } else if (flag == "--batch-us") {
    options.batch_microseconds =
        static_cast<int>(parse_number(flag, value, 1, kMostBatchMicroseconds));
  } else if (flag == "--csv") {
    options.csv_file = value;
  } else if (!apply_list(options, flag, split_fields(normalised(value), ','))) {
    throw InputError("unknown option '" + printable(flag) + "'");
  }
}

std::vector<Shape> made_up_shapes(const std::string& word) {
  const std::vector<std::string> recipe = split_fields(word, ':');
  if (recipe.size() != 3) reject("a recipe for shapes", word, "random:SEED:COUNT");
  const std::int64_t seed =
      parse_number("SEED", recipe[1], 0, std::numeric_limits<std::int64_t>::max());
  return random_shapes(static_cast<std::uint64_t>(seed),
                       static_cast<int>(parse_number("COUNT", recipe[2], 1, kMostShapes)));
}

std::vector<Shape> shapes_in_file(const std::string& path, const std::string& csv_file) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read " + path + ": " + std::strerror(errno));
  std::error_code ignored;
  if (std::filesystem::equivalent(path, csv_file, ignored)) {
    throw InputError("--csv would overwrite the shape file " + path);
  }
  try {
    return read_shapes(file);
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

void add_shapes(Options& options, const std::string& word) {
  std::error_code ignored;
  const bool typed = word.find_first_of("0123456789") == 0 && !word.ends_with(".csv") &&
                     !std::filesystem::exists(word, ignored);
  options.shapes_were_typed = options.shapes_were_typed && typed;
  std::vector<Shape> more;
  if (typed) {
    more = {parse_shape(word)};
  } else {
    more =
        word.starts_with("random:") ? made_up_shapes(word) : shapes_in_file(word, options.csv_file);
  }
  if (options.shapes.size() + more.size() > kMostShapes) {
    throw InputError("one run may have at most " + std::to_string(kMostShapes) + " shapes");
  }
  options.shapes.insert(options.shapes.end(), more.begin(), more.end());
}

void keep_groups(std::vector<Shape>& shapes, const std::vector<std::string>& groups) {
  const auto group_of = [](const Shape& shape) { return normalised(shape.group); };
  for (const std::string& group : groups) {
    if (std::ranges::count(shapes, group, group_of) == 0) {
      reject("--group", group, "the group of some shape");
    }
  }
  std::erase_if(
      shapes, [&](const Shape& shape) { return std::ranges::count(groups, group_of(shape)) == 0; });
}

std::vector<Shape> on_each(const std::vector<Dataset>& datasets, const std::vector<Shape>& shapes) {
  if (shapes.size() * datasets.size() > kMostShapes) {
    throw InputError("one run may have at most " + std::to_string(kMostShapes) +
                     " shapes, and each counts once for each entry or seed of --data");
  }
  std::vector<Shape> all;
  for (Shape shape : shapes) {
    for (const Dataset& dataset : datasets) {
      shape.data = dataset;
      all.push_back(shape);
    }
  }
  return all;
}

}  // namespace

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  std::vector<std::string> sources;
  std::vector<std::string> groups;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with('-')) {
      sources.push_back(words[i]);
      continue;
    }
    const std::size_t equals = words[i].find('=');
    const std::string flag = words[i].substr(0, equals);
    std::string value;
    if (equals != std::string::npos) {
      value = words[i].substr(equals + 1);
    } else if (i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      value = words[++i];
    }
    if (flag == "--group") {
      groups = split_fields(normalised(value), ',');
    } else {
      apply_flag(options, flag, value);
    }
    if (value.empty()) throw InputError(flag + " needs a value");
  }
  if (sources.empty()) throw InputError("name a shape such as 4096x4096x4096, or a shape file");
  for (const std::string& source : sources) add_shapes(options, source);
  if (!groups.empty()) keep_groups(options.shapes, groups);
  if (!options.datasets.empty()) options.shapes = on_each(options.datasets, options.shapes);
  return options;
}

}  // namespace fastgemm::bench
