#include "bench/results.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <numeric>
#include <stdexcept>

namespace fastgemm::bench {

Results::Results(const std::string& csv_file, std::string peer, const DeviceInfo& card)
    : peer_(std::move(peer)), card_(card) {
  if (!csv_file.empty()) {
    csv_.open(csv_file);
    if (!csv_) throw std::runtime_error("cannot write " + csv_file);
    csv_ << "group,transa,transb,m,n,k,batch,mode,asked,split_k,kernel,us,tflops,peer_us,ratio,"
            "error,"
            "peer_error,of_bound,sm,multiprocessors,ghz,gb_per_s\n";
  }
  std::printf("%-7s %-2s %7s %7s %7s %-6s %-31s %9s %7s %9s %6s %8s %8s\n", "group", "op", "m", "n",
              "k", "mode", "kernel", "us", "TFLOP/s", peer_.c_str(), "ratio", "error",
              peer_.c_str());
}

void Results::add(const Result& result) {
  const Shape& shape = result.shape;
  const double tflops = 2e-6 * static_cast<double>(shape.m * shape.n) *
                        static_cast<double>(shape.k * shape.batch) / result.microseconds;
  const double ratio = result.peer_microseconds / result.microseconds;
  const std::string sliced = result.slices == 0 ? "" : "/" + std::to_string(result.slices);
  std::printf("%-7s %-2s %7" PRId64 " %7" PRId64 " %7" PRId64
              " %-6s %-31s %9.1f %7.1f %9.1f %6.3f %8.1e %8.1e%s\n",
              (shape.batch == 1 ? shape.group : "x" + std::to_string(shape.batch)).c_str(),
              shape.op().c_str(), shape.m, shape.n, shape.k, result.mode.c_str(),
              (result.kernel + sliced).c_str(), result.microseconds, tflops,
              result.peer_microseconds, ratio, result.deviation.in_norm,
              result.peer_deviation.in_norm, result.right() ? "" : "  WRONG");
  static_cast<void>(std::fflush(stdout));
  csv_ << std::quoted(shape.group, '"', '"') << ',' << shape.op()[0] << ',' << shape.op()[1] << ','
       << shape.m << ',' << shape.n << ',' << shape.k << ',' << shape.batch << ',' << result.mode
       << ',' << result.asked << ',' << result.slices << ',' << result.kernel << ','
       << result.microseconds << ',' << tflops << ',' << result.peer_microseconds << ',' << ratio
       << ',' << result.deviation.in_norm << ',' << result.peer_deviation.in_norm << ','
       << result.deviation.of_bound << ',' << card_.sm << ',' << card_.multiprocessors << ','
       << card_.clock_ghz << ',' << card_.memory_gb_per_s << '\n'
       << std::flush;

  if (!result.right()) {
    ++wrong_;
    return;
  }
  const std::string contender = result.mode + " " + result.asked + sliced + " ";
  for (const std::string& group : {shape.group, std::string("(all)")}) {
    Mean& mean = means_[contender + group];
    mean.log_sum += std::log(ratio);
    mean.worst = std::min(mean.worst, ratio);
    ++mean.count;
  }
}

void Results::add(const std::vector<Result>& rivals) {
  for (const Result& result : rivals) add(result);
  const auto planned = std::ranges::find(rivals, "auto", &Result::asked);
  if (planned != rivals.end() && rivals.size() > 1) {
    regrets_[planned->mode].push_back(
        planned->microseconds / std::ranges::min(rivals, {}, &Result::microseconds).microseconds);
  }
}

bool Results::finish() {
  std::printf("\ngeometric means of the ratio to %s\n", peer_.c_str());
  for (const auto& [name, mean] : means_) {
    std::printf("  %-44s %6.3f  worst %6.3f  of %d\n", name.c_str(),
                std::exp(mean.log_sum / mean.count), mean.worst, mean.count);
  }
  for (const auto& [mode, regrets] : regrets_) {
    std::printf(
        "%s: the planner's choice takes %.3f times the best kernel on average, %.3f at worst\n",
        mode.c_str(),
        std::accumulate(regrets.begin(), regrets.end(), 0.0) / static_cast<double>(regrets.size()),
        std::ranges::max(regrets));
  }
  if (wrong_ != 0) std::printf("%d results are out of bounds\n", wrong_);
  if (wrong_ == 0 && means_.empty()) std::printf("no shape and kernel match the options\n");
  return wrong_ == 0 && !means_.empty();
}

}  // namespace fastgemm::bench
