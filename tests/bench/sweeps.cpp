#include "bench/sweeps.h"

#include <algorithm>
#include <fstream>

#include "bench/fields.h"
#include "bench/problem_of.h"
#include "plan/planner.h"

namespace fastgemm::bench {

void read_sweep(const std::string& path, Sweeps& sweeps) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
  const std::vector<std::string> names = split_fields(line, ',');
  while (std::getline(file, line)) {
    const std::vector<std::string> fields = split_fields(line, ',');
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; i < std::min(names.size(), fields.size()); ++i)
      row[names[i]] = fields[i];
    const auto whole = [&](const char* name) { return std::stoll(row.at(name)); };
    const Shape shape{
        "",         row.at("transa") == "T", row.at("transb") == "T", whole("m"), whole("n"),
        whole("k"), whole("batch")};
    const auto* const mode = std::find_if(kModes.begin(), kModes.end(), [&](const Mode& each) {
      return each.name == row.at("mode");
    });
    const std::optional<KernelFilter> kernel = parse_kernel_filter(row.at("kernel"));
    if (mode == kModes.end() || !kernel || whole("split_k") == 0) continue;

    const DeviceInfo device{
        "",        static_cast<int>(whole("sm")), static_cast<int>(whole("multiprocessors")),
        227 << 10, std::stod(row.at("ghz")),      std::stod(row.at("gb_per_s")),
        true};
    const Problem problem = problem_of(shape, *mode);
    const Plan plan = make_plan(problem, device, {.filter = *kernel, .slices = whole("split_k")});
    if (plan.panel.m != problem.m || plan.panel.n != problem.n || plan.panel.batch != problem.batch)
      continue;
    sweeps[row["gb_per_s"] + " GB/s " + row["mode"] + " " + row["m"] + "x" + row["n"] + "x" +
           row["k"] + ":" + shape.op() + ":" + row["batch"]]
        .push_back({problem, plan, device, std::stod(row.at("us"))});
  }
}

}  // namespace fastgemm::bench
