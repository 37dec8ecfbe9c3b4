#include "tools/bench/machine.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/settings.h"
#include "tools/bench/cutlass_peer.h"
#include "tools/bench/fields.h"
#include "tools/bench/gpu.h"

namespace fastgemm::bench {
namespace {

template <class T>
bool has(const std::vector<T>& list, T value) {
  return std::ranges::count(list, value) != 0;
}

// The CPU is too slow to go through a file of shapes, or a sweep, unasked.
std::vector<Memory> choose_memories(const Options& options, bool has_gpu) {
  if (!options.memories.empty()) return options.memories;
  if (!has_gpu) return {Memory::host};
  const bool is_glance = options.shapes_were_typed && !options.forces_kernels() && !options.peers;
  const bool concerns_host = options.device != FASTGEMM_DEVICE_DEFAULT ||
                             (options.peers && has(*options.peers, Peer::blas));
  if (is_glance || concerns_host) return {Memory::device, Memory::host};
  return {Memory::device};
}

// Empty if nothing does.
std::string what_needs_a_gpu(const Options& options) {
  if (has(options.memories, Memory::device)) return "--memory device";
  if (options.forces_kernels()) return "--kernel or --split-k";
  if (options.device == FASTGEMM_DEVICE_GPU) return "--device gpu";
  if (options.peers && has(*options.peers, Peer::cublas)) return "--peer cublas";
  if (options.peers && has(*options.peers, Peer::cutlass)) return "--peer cutlass";
  return "";
}

}  // namespace

Machine::Machine(const Options& options) {
  // The library reports any bad value itself.
  const Settings settings = parse_settings(secure_getenv, {1, 1});
  gpu = open_gpu(settings.gpu.value_or(0));
  if (!gpu) {
    const std::string why = settings.gpu ? "FASTGEMM_GPU names no usable GPU" : "no GPU is usable";
    notes = why + "; `fastgemm info` says why";
    const std::string flag = what_needs_a_gpu(options);
    if (!flag.empty()) throw InputError(flag + " needs a GPU, but " + notes);
    notes += "\n";
  }
  memories = choose_memories(options, gpu.has_value());

  const auto is_named = [&](Peer peer) { return options.peers && has(*options.peers, peer); };
  const auto enlist = [&](Peer peer, bool is_there, const std::string& if_missing) {
    if (options.peers && !is_named(peer)) return;
    if (is_there) return peers.push_back(peer);
    if (is_named(peer)) throw InputError(if_missing);
    notes += if_missing + "\n";
  };
  if (is_named(Peer::cutlass)) {
    enlist(Peer::cutlass, kHasCutlass,
           "this build has no CUTLASS; configure it with -Dcutlass=<its include folder>");
  }
  if (gpu) {
    // It also gives the exact results on the GPU sooner than our own kernel does.
    if (!options.peers || !options.peers->empty()) cublas = CublasPeer::load();
    enlist(Peer::cublas, cublas != nullptr,
           "cuBLAS could not be loaded; add its folder to LD_LIBRARY_PATH");
  }
  if (has(memories, Memory::host)) {
    blas = BlasPeer::load(settings.host_blas);
    enlist(Peer::blas, blas.has_value(),
           "no host BLAS could be loaded; name one in FASTGEMM_HOST_BLAS");
  } else if (is_named(Peer::blas)) {
    throw InputError("--peer blas needs --memory host");
  }
}

std::string Machine::description() const {
  std::string text = gpu ? "GPU: " + gpu->name + "\n" : "";
  if (has(peers, Peer::cublas)) text += "cuBLAS: " + cublas->version() + "\n";
  if (blas) text += std::string("BLAS: ") + blas->path() + "\n";
  return text + notes;
}

}  // namespace fastgemm::bench
