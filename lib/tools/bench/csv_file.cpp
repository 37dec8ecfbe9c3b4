#include "tools/bench/csv_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "tools/bench/fields.h"

namespace fastgemm::bench {

CsvFile::CsvFile(const std::string& path, const std::optional<DeviceInfo>& gpu)
    : path_(path), gpu_(gpu), file_(path) {
  file_ << "group,transa,transb,m,n,k,batch,mode,asked,split_k,kernel,us,tflops,peer_us,ratio,"
           "error,peer_error,of_bound,sm,multiprocessors,ghz,gb_per_s,memory,peer,data,of_gate,"
           "shared_bytes,beta\n";
  if (!file_.flush()) throw InputError("cannot write " + path + ": " + std::strerror(errno));
}

void CsvFile::add(const Row& row) {
  std::string line = csv_field(row.trial.shape.group);
  const auto put_one = [&]<class Field>(const Field& field) {
    if constexpr (std::is_floating_point_v<Field>) {
      line += fmt::format(",{:g}", field);
    } else {
      line += fmt::format(",{}", field);
    }
  };
  const auto put = [&](const auto&... fields) { (put_one(fields), ...); };
  const auto put_if = [&](bool is_known, const auto&... fields) {
    ((is_known ? put(fields) : put("")), ...);
  };
  const Shape& shape = row.trial.shape;
  const Result& ours = row.ours;
  const bool has_peer = row.peer != nullptr;
  const PeerResult peer = has_peer ? *row.peer : PeerResult{};
  const DeviceInfo gpu = gpu_.value_or(DeviceInfo{});
  put(shape.op()[0], shape.op()[1], shape.m, shape.n, shape.k, shape.batch, row.trial.mode.name,
      ours.asked, ours.slices, ours.kernel, ours.microseconds, row.tflops());
  put_if(has_peer, peer.microseconds, has_peer ? row.ratio() : 0);
  put(ours.deviation.in_norm);
  put_if(has_peer, peer.deviation.in_norm);
  put(ours.deviation.of_bound);
  put_if(gpu_.has_value(), gpu.sm, gpu.multiprocessors, gpu.clock_ghz, gpu.memory_gb_per_s);
  put(row.memory(), peer.name, to_string(shape.data), ours.deviation.of_tolerance);
  put_if(gpu_.has_value(), gpu.shared_bytes);
  put(shape.beta());
  if (!(file_ << line << '\n').flush()) {
    throw std::runtime_error("cannot write " + path_ + ": " + std::strerror(errno));
  }
}

}  // namespace fastgemm::bench
