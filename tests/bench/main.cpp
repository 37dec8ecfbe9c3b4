// fastgemm beside cuBLAS: each figure is the median of interleaved, event-timed batches of public
// calls, taken after the result has been checked.
#include <fastgemm/fastgemm.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "bench/cutlass_peer.h"
#include "bench/options.h"
#include "bench/problem_of.h"
#include "bench/results.h"
#include "bench/workload.h"

#include "core/text.h"
#include "cuda/query_card.h"
#include "plan/planner.h"

namespace fastgemm::bench {
namespace {

constexpr int kMostCalls = 100;

struct Contender {
  Multiply multiply;
  Result result;
  int calls = 0;
  std::vector<double> times;

  double median() {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }
};

Multiply fastgemm_call(const Shape& shape, const Mode& mode, const std::string& kernel,
                       int slices) {
  return [=](const void* a, const void* b, void* c) {
    fastgemm_options options{};
    options.size = sizeof options;
    options.kernel = kernel == "auto" ? nullptr : kernel.c_str();
    options.split_k = slices;
    options.math = FASTGEMM_MATH_FP32 + static_cast<int>(mode.math);
    const auto type = static_cast<fastgemm_type>(mode.type);
    const auto op = [](bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; };
    if (fastgemm_gemm(type, type, FASTGEMM_COL_MAJOR, op(shape.transa), op(shape.transb), shape.m,
                      shape.n, shape.k, 1, a, shape.lda(), shape.m * shape.k, b, shape.ldb(),
                      shape.n * shape.k, 0, c, shape.m, shape.m * shape.n, shape.batch,
                      &options) != FASTGEMM_SUCCESS) {
      throw std::runtime_error(fastgemm_last_error());
    }
  };
}

struct Request {
  std::string kernel;
  int slices;
};

std::vector<Request> requests_for(const Options& options, const Problem& problem,
                                  const DeviceInfo& card) {
  std::vector<Request> requests;
  const auto add = [&](const std::string& kernel) {
    const std::optional<KernelFilter> filter = parse_kernel_filter(kernel);
    if (options.sweeps_slices && filter && filter->kernel != nullptr) {
      for (const std::int64_t slices : slice_counts(*filter->kernel, problem, card)) {
        requests.push_back({kernel, static_cast<int>(slices)});
      }
    } else {
      for (const int slices : options.slices) requests.push_back({kernel, slices});
    }
  };
  for (const std::string& name : options.kernels) {
    if (name != "all" && !name.ends_with('*')) add(name);
    for (const KernelSpec& spec : kCatalog) {
      const bool matches =
          name == "all" ||
          (name.ends_with('*') && name_of(spec).starts_with(name.substr(0, name.size() - 1)));
      if (matches && serves(spec, problem)) add(name_of(spec));
    }
  }
  return requests;
}

void time_interleaved(std::vector<Contender>& contenders, Workload& workload,
                      const Options& options) {
  for (Contender& each : contenders) each.times = {workload.time(each.multiply, 1)};
  // Among many kernels, one that is hopeless for the shape is not worth more than that one call.
  const bool many = contenders.size() > 8;
  const double hopeless =
      2 * std::ranges::min_element(contenders, {}, &Contender::times)->times[0] + 20;
  for (Contender& each : contenders) {
    const double once = each.times[0];
    if (many && once > hopeless && each.result.asked != "auto" && !each.result.asked.empty())
      continue;
    each.times.clear();
    each.calls = std::clamp(static_cast<int>(options.batch_microseconds / once), 1, kMostCalls);
  }
  for (int round = 0; round < options.rounds; ++round) {
    for (Contender& each : contenders) {
      if (each.calls != 0) each.times.push_back(workload.time(each.multiply, each.calls));
    }
  }
}

std::vector<Result> measure(const Shape& shape, const Mode& mode, const Options& options,
                            const CublasPeer& cublas, const DeviceInfo& card) {
  Workload workload(shape, mode.type, options.data, cublas);
  std::vector<Multiply> peer_calls{[&](const void* a, const void* b, void* c) {
    cublas.multiply(shape, mode.type, mode.math, a, b, c);
  }};
  if (options.against_cutlass) peer_calls = cutlass_calls(shape, mode.type);
  std::vector<Contender> contenders;
  Deviation peer_deviation{};
  for (const Multiply& call : peer_calls) {
    peer_deviation = workload.check(call, mode.math);
    contenders.push_back({call, {}, 0, {}});
  }

  for (const auto& [asked, slices] : requests_for(options, problem_of(shape, mode), card)) {
    const Multiply multiply = fastgemm_call(shape, mode, asked, slices);
    const Deviation deviation = workload.check(multiply, mode.math);
    const std::string kernel = fastgemm_last_kernel();
    if (asked != "auto" && !kernel.starts_with(asked)) continue;  // it cannot serve this call
    contenders.push_back(
        {multiply,
         {shape, std::string(mode.name), asked, slices, kernel, 0, 0, deviation, peer_deviation},
         0,
         {}});
  }
  time_interleaved(contenders, workload, options);

  double peer_microseconds = INFINITY;
  std::vector<Result> results;
  for (Contender& each : contenders) {
    if (each.result.asked.empty()) {
      peer_microseconds = std::min(peer_microseconds, each.median());
    } else {
      each.result.microseconds = each.median();
      each.result.peer_microseconds = peer_microseconds;
      results.push_back(each.result);
    }
  }
  return results;
}

std::vector<Shape> chosen_shapes(const Options& options) {
  const std::vector<std::string> recipe = split_fields(options.shape_file, ':');
  if (recipe.size() == 3 && recipe[0] == "random")
    return random_shapes(std::stoull(recipe[1]), std::stoi(recipe[2]));
  std::ifstream file(options.shape_file, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + options.shape_file);
  std::vector<Shape> shapes = read_shapes(file);
  std::erase_if(shapes, [&](const Shape& shape) {
    return !options.groups.empty() &&
           std::count(options.groups.begin(), options.groups.end(), normalised(shape.group)) == 0;
  });
  return shapes;
}

bool run(const Options& options) {
  const std::vector<Shape> shapes = chosen_shapes(options);
  const DeviceInfo card = query_card(0);
  const CublasPeer peer;
  std::cout << card.name << ", cuBLAS " << peer.version() << ", fastgemm " << fastgemm_version()
            << ", " << testing::kDataNames[static_cast<std::size_t>(options.data)] << " data"
            << '\n'
            << std::flush;
  Results results(options.csv_file, options.against_cutlass ? "CUTLASS" : "cuBLAS", card);
  for (const Mode& mode : options.modes) {
    for (const Shape& shape : shapes) results.add(measure(shape, mode, options, peer, card));
  }
  return results.finish();
}

}  // namespace
}  // namespace fastgemm::bench

int main(int argc, char** argv) {
  try {
    const auto options = fastgemm::bench::parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::cout << fastgemm::bench::kUsage;
      return 0;
    }
    return fastgemm::bench::run(options) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "fastgemm-bench: " << error.what() << "\n";
    return 2;
  }
}
