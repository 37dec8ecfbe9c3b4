#include "tools/bench/options.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>

#include "core/message.h"
#include "core/routine_table.h"
#include "core/text.h"
#include "runtime/call_options.h"
#include "tools/bench/fields.h"
#include "tools/bench/shape_file.h"
#include "tools/bench/shapes.h"

namespace fastgemm::bench {
namespace {

constexpr int kMostRounds = 1000;
constexpr int kMostBatchMicroseconds = 10'000'000;
constexpr int kMostSlices = 65536;
constexpr std::array<std::string_view, 3> kPeerNames{"cublas", "cutlass", "blas"};
constexpr std::array<std::string_view, 3> kBetaNames{"none", "all", "half"};

std::vector<std::string> expand_kernels(const std::string& typed) {
  const std::string word = normalised(typed);
  if (word == "auto") return {word};
  std::vector<std::string> names;
  if (word == "all" || word.ends_with('*')) {
    const std::string prefix = word == "all" ? "" : word.substr(0, word.size() - 1);
    for (const KernelSpec& spec : kCatalog) {
      if (name_of(spec).starts_with(prefix)) names.push_back(name_of(spec));
    }
  }
  if (!names.empty()) return names;
  const std::optional<KernelFilter> filter = parse_kernel_filter(word);
  if (!filter)
    reject("--kernel", typed, "auto, all, PREFIX*, " + std::string(kKernelFilterChoices));
  return {std::string(filter->name)};
}

using Word = const std::string&;

// Parses each word of a list.
template <class Parse>
auto each_of(Word list, Parse parse) {
  std::vector<decltype(parse(list))> values;
  for (Word word : split_fields(normalised(list), ',')) values.push_back(parse(word));
  return values;
}

template <class T>
std::vector<T> joined(const std::vector<std::vector<T>>& lists) {
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<Peer> parse_peers(Word list) {
  if (normalised(list) == "none") return {};
  return each_of(list,
                 [](Word word) { return static_cast<Peer>(index_in(kPeerNames, "--peer", word)); });
}

int parse_count(const char* flag, Word word, int least, int most) {
  return static_cast<int>(parse_number(flag, word, least, most));
}

void set_slices(Options& options, Word list) {
  if (normalised(list) == "sweep") {
    options.sweeps_slices = true;
  } else {
    options.slices =
        each_of(list, [](Word word) { return parse_count("--split-k", word, 0, kMostSlices); });
  }
}

std::vector<tools::Flag> flags_for(Options& options) {
  const auto memory = [](Word word) {
    return static_cast<Memory>(index_in(kMemoryNames, "--memory", word));
  };
  const auto mode = [](Word word) {
    const std::size_t index = routine_named(word);
    if (index == kRoutines.size() || kRoutines[index].signature == Signature::GEMM)
      return kModes[index_in(kModes, "--mode", word, &Mode::name)];
    const Routine& routine = kRoutines[index];
    return Mode{routine.name, static_cast<Element>(routine.input), Math::fp32, routine.signature};
  };
  const auto device = [](Word word) {
    return FASTGEMM_DEVICE_AUTO + static_cast<int>(index_in(kPlacementNames, "--device", word));
  };
  const auto data = [](Word word) { return parse_datasets("--data", word); };
  return {
      {"--memory", "LIST", "device, host (default: both for typed shapes, else device)",
       [=, &options](Word list) { options.memories = each_of(list, memory); }},
      {"--mode", "LIST",
       "fp32, strict, tf32, f16, bf16 (the default; fp32 in host memory), f64, c32, c64; or a "
       "routine, as in strsm",
       [=, &options](Word list) { options.modes = each_of(list, mode); }},
      {"--peer", "LIST", "cublas, blas, cutlass, or none (default: cublas and blas)",
       [&](Word list) { options.peers = parse_peers(list); }},
      {"--device", "NAME", "where calls on host memory run: auto, gpu or cpu",
       [=, &options](Word word) { options.device = device(word); }},
      {"--group", "LIST", "only these groups of the file",
       [&](Word list) { options.groups = split_fields(normalised(list), ','); }},
      {"--data", "LIST", "normal (default), opposed, one_hot, ..., mixed:SEED, mixed:FIRST:COUNT",
       [=, &options](Word list) { options.datasets = joined(each_of(list, data)); }},
      {"--beta", "NAME", "which shapes also read C: none (default), all, or half",
       [&](Word word) { options.shapes_per_beta = index_in(kBetaNames, "--beta", word); }},
      {"--kernel", "LIST", "auto (default), a family, a kernel's name, PREFIX*, or all",
       [&](Word list) { options.kernels = joined(each_of(list, expand_kernels)); }},
      {"--split-k", "LIST", "slices of k; 0 is the planner's choice, and sweep all that it weighs",
       [&](Word list) { set_slices(options, list); }},
      {"--rounds", "N", "timed batches of calls, whose median counts (default: 7)",
       [&](Word word) { options.rounds = parse_count("--rounds", word, 1, kMostRounds); }},
      {"--batch-us", "N", "about how long a batch lasts (default: 3000)",
       [&](Word word) {
         options.batch_microseconds = parse_count("--batch-us", word, 1, kMostBatchMicroseconds);
       }},
      {"--csv", "FILE", "also write the rows there", [&](Word path) { options.csv_file = path; }}};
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
    const ShapeFile read = read_shapes(file);
    for (const std::string& note : read.notes) print_message("{}: {}", path, note);
    return read.shapes;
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

Options parse_options(std::span<char*> words) {
  Options options;
  std::vector<std::string> sources =
      parse_flags(words, flags_for(options), tools::FlagsAre::anywhere);
  std::erase(sources, "--");
  if (sources.empty()) throw InputError("name a shape such as 4096x4096x4096, or a shape file");
  for (const std::string& source : sources) add_shapes(options, source);
  if (!options.groups.empty()) keep_groups(options.shapes, options.groups);
  if (options.shapes_per_beta != 0) {
    options.shapes_were_typed = false;  // so that only device memory is the default
    for (std::size_t i = 0; i < options.shapes.size(); i += options.shapes_per_beta)
      options.shapes[i].has_beta = true;
  }
  if (!options.datasets.empty()) options.shapes = on_each(options.datasets, options.shapes);
  return options;
}

std::string describe_options() {
  Options unused;
  return describe_flags(flags_for(unused));
}

}  // namespace fastgemm::bench
