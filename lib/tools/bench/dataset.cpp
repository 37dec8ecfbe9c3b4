#include "tools/bench/dataset.h"

#include "core/text.h"
#include "tools/bench/fields.h"
#include "tools/bench/shapes.h"

namespace fastgemm::bench {

std::string to_string(const Dataset& dataset) {
  const std::string name(kDataNames[static_cast<std::size_t>(dataset.kind)]);
  return dataset.kind == Data::mixed ? name + ":" + std::to_string(dataset.seed) : name;
}

std::vector<Dataset> parse_datasets(const std::string& name, const std::string& word) {
  constexpr std::int64_t kLargestSeed = 1'000'000'000'000;
  const std::vector<std::string> parts = split_fields(normalised(word), ':');
  const auto kind = static_cast<Data>(index_in(kDataNames, name, parts[0]));
  if (parts.size() == 1) return {{kind}};
  if (kind != Data::mixed || parts.size() > 3) {
    reject(name, word, "a name alone, mixed:SEED or mixed:FIRST:COUNT");
  }
  auto seed = static_cast<std::uint64_t>(parse_number(name + ": SEED", parts[1], 0, kLargestSeed));
  std::vector<Dataset> datasets(
      parts.size() == 2 ? 1 : parse_number(name + ": COUNT", parts[2], 1, kMostShapes));
  for (Dataset& dataset : datasets) dataset = {kind, seed++};
  return datasets;
}

}  // namespace fastgemm::bench
