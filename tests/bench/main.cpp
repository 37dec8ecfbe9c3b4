// fastgemm beside cuBLAS: each figure is the median of interleaved, event-timed batches of public
// calls, taken after the result has been checked.
#include <fastgemm/fastgemm.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "bench/options.h"
#include "bench/results.h"
#include "bench/workload.h"
#include "core/call.h"
#include "core/text.h"
#include "plan/catalog.h"

namespace fastgemm::bench {
namespace {

constexpr double kBatchMicroseconds = 3000;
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

Multiply fastgemm_call(const Shape& shape, const Mode& mode, const std::string& spelled,
                       int slices) {
  const std::string kernel = spelled.substr(0, spelled.find('@'));  // KNOB
  std::string knob =
      spelled.find('@') == std::string::npos ? "" : spelled.substr(spelled.find('@') + 1);  // KNOB
  for (char& c : knob) c = static_cast<char>(toupper(c));                                   // KNOB
  const std::string key = "FG_" + knob.substr(0, knob.find('=')),
                    value = knob.substr(knob.find('=') + 1);  // KNOB
  return [=](const void* a, const void* b, void* c) {
    fastgemm_options options{};
    options.size = sizeof options;
    options.kernel = kernel == "auto" ? nullptr : kernel.c_str();
    options.split_k = slices;
    options.math = FASTGEMM_MATH_FP32 + static_cast<int>(mode.math);
    const auto type = static_cast<fastgemm_type>(mode.type);
    const auto op = [](bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; };
    if (!knob.empty()) setenv(key.c_str(), value.c_str(), 1);  // KNOB
    if (fastgemm_gemm(type, type, FASTGEMM_COL_MAJOR, op(shape.transa), op(shape.transb), shape.m,
                      shape.n, shape.k, 1, a, shape.lda(), shape.m * shape.k, b, shape.ldb(),
                      shape.n * shape.k, 0, c, shape.m, shape.m * shape.n, shape.batch,
                      &options) != FASTGEMM_SUCCESS) {
      throw std::runtime_error(fastgemm_last_error());
    }
    if (!knob.empty()) unsetenv(key.c_str());  // KNOB
  };
}

// Expands "all" to the kernels that are made for the mode.
std::vector<std::string> kernels_to_try(const Options& options, const Mode& mode) {
  std::vector<std::string> names;
  for (const std::string& name : options.kernels) {
    if (name != "all") {
      names.push_back(name);
      continue;
    }
    for (const KernelSpec& spec : kCatalog) {
      if (serves(
              spec,
              {.k = kMaxSize, .input = mode.type, .math = mode.math, .a = {}, .b = {}, .c = {}})) {
        names.push_back(name_of(spec));
      }
    }
  }
  return names;
}

void measure(const Shape& shape, const Mode& mode, const Options& options, const CublasPeer& peer,
             Results& results) {
  Workload workload(shape, mode.type, options.data, peer);
  std::vector<Contender> contenders(1);
  contenders[0].multiply = [&](const void* a, const void* b, void* c) {
    peer.multiply(shape, mode.type, mode.math, a, b, c);
  };
  const Deviation peer_deviation = workload.check(contenders[0].multiply, mode.math);

  for (const std::string& asked : kernels_to_try(options, mode)) {
    for (const int slices : options.slices) {
      const Multiply multiply = fastgemm_call(shape, mode, asked, slices);
      const Deviation deviation = workload.check(multiply, mode.math);
      const std::string kernel = fastgemm_last_kernel();
      if (!asked.starts_with("auto") && !kernel.starts_with(asked.substr(0, asked.find('@'))))
        continue;  // it cannot serve this call
      contenders.push_back(
          {multiply,
           {shape, std::string(mode.name), asked, slices, kernel, 0, 0, deviation, peer_deviation},
           0,
           {}});
    }
  }

  for (Contender& each : contenders) {
    const double once = workload.time(each.multiply, 1);
    each.calls = std::clamp(static_cast<int>(kBatchMicroseconds / once), 1, kMostCalls);
  }
  for (int round = 0; round < options.rounds; ++round) {
    for (Contender& each : contenders)
      each.times.push_back(workload.time(each.multiply, each.calls));
  }
  for (auto each = contenders.begin() + 1; each != contenders.end(); ++each) {
    each->result.microseconds = each->median();
    each->result.peer_microseconds = contenders[0].median();
    results.add(each->result);
  }
}

std::vector<Shape> chosen_shapes(const Options& options) {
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
  cudaDeviceProp card{};
  check_cuda(cudaGetDeviceProperties(&card, 0), "find a GPU");
  const CublasPeer peer;
  std::cout << card.name << ", cuBLAS " << peer.version() << ", fastgemm " << fastgemm_version()
            << ", " << testing::kDataNames[static_cast<std::size_t>(options.data)] << " data"
            << std::endl;
  Results results(options.csv_file);
  for (const Mode& mode : options.modes) {
    for (const Shape& shape : shapes) measure(shape, mode, options, peer, results);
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
