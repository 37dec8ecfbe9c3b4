#include "tools/command/json.h"

#include <nlohmann/json.hpp>

namespace fastgemm::command {
namespace {

using Json = nlohmann::ordered_json;

// JSON has no infinity, so that becomes null.
Json figures_of(const Finding& finding) {
  return {{"calls", finding.calls},
          {"seconds", finding.seconds},
          {"host_seconds", finding.peer_seconds},
          {"worst", finding.worst},
          {"within_bounds", finding.within_bounds()},
          {"of_gate", finding.of_tolerance},
          {"from_cublas", finding.difference}};
}

Json labels_of(const TallyKey& key) {
  if (key.is_others()) return {{"routine", "other"}};
  const CallShape& shape = key.shape;
  return {{"routine", key.routine.data()},
          {"transposes", std::string{shape.transa, shape.transb}},
          {"m", shape.m},
          {"n", shape.n},
          {"k", shape.k},
          {"batch", shape.batch},
          {key.peer == Peer::none ? "reason" : "kernel", key.kernel.data()}};
}

}  // namespace

std::string to_json(const Summary& summary) {
  Json report = figures_of(summary.total);
  report["unchecked_calls"] = summary.unchecked;
  report["rows"] = Json::array();
  for (const auto& [key, finding] : summary.rows) {
    Json& row = report["rows"].emplace_back(labels_of(key));
    row.update(figures_of(finding));
    row["peer"] = key.peer == Peer::cublas ? "cuBLAS" : "BLAS";
  }
  report["passed_on"] = Json::array();
  for (const auto& [key, finding] : summary.passed_on)
    report["passed_on"].emplace_back(labels_of(key))["calls"] = finding.calls;
  return report.dump(2) + "\n";
}

}  // namespace fastgemm::command
