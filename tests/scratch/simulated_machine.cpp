// The simulated GPU as the random programs' machine, and in place of lib/cuda.
#include <doctest/doctest.h>

#include "cuda/probe.h"
#include "scratch/machine.h"
#include "scratch/simulated_gpu.h"

namespace fastgemm {
namespace {

testing::SimulatedGpu& gpu() {
  static auto* const the_gpu = new testing::SimulatedGpu;
  return *the_gpu;
}

template <class T>
T* region(std::uintptr_t number) {
  return reinterpret_cast<T*>(number << 40);
}

}  // namespace

int count_devices() { return 1; }
bool is_exclusive(int /*ordinal*/) { return false; }

Device& open_device(int /*ordinal*/) { return gpu(); }

// NOLINTBEGIN(readability-convert-member-functions-to-static)
Probe::Probe(std::optional<Stream> stream) : stream_(stream) {}
Probe::~Probe() = default;
Location Probe::locate(const void* /*pointer*/) { return {Memory::device, 0}; }
std::optional<int> Probe::programs_gpu() const { return 0; }
void Probe::wait_for_stream() const {}
// NOLINTEND(readability-convert-member-functions-to-static)

namespace testing::machine {

bool exists() { return true; }
unsigned count_seeds() { return 60; }
const void* inputs(bool is_bfloat16) { return region<void>(is_bfloat16 ? 1 : 2); }
std::byte* workspaces() { return region<std::byte>(3); }

float* cleared_results(int run) {
  if (run == 0) gpu().clear_results();
  return region<float>(4 + static_cast<std::uintptr_t>(run));
}

// Here a result is the number of times that its product has run.
bool results_agree() {
  const SimulatedGpu::Report report = gpu().report();
  CHECK_MESSAGE(report.faults.empty(), report.faults.front());
  std::map<std::uintptr_t, int> differences;
  for (const auto& [c, count] : report.results) {
    const auto address = reinterpret_cast<std::uintptr_t>(c);
    differences[address % (std::uintptr_t{1} << 40)] += address >> 40 == 4 ? count : -count;
  }
  return std::ranges::all_of(differences, [](const auto& each) { return each.second == 0; });
}

Stream create_stream() { return gpu().create_stream(); }
void wait_for(Stream stream) { gpu().synchronize(stream); }
void wait_for_all() { gpu().finish_all(); }

void make_follow(Stream later, Stream earlier) {
  const Event event = gpu().create_event();
  gpu().record(event, earlier);
  gpu().wait(later, event);
}

void was_passed_on(float* c, Stream stream) { gpu().run_other_kernel(c, stream); }

void begin_capture(Stream stream) { gpu().begin_capture(stream); }
Nodes leaves_of(Stream stream) { return gpu().capture_of(stream).leaves; }
void set_leaves(Stream stream, const Nodes& leaves) { gpu().set_leaves(stream, leaves); }
Graph end_capture(Stream stream, bool /*as_clone*/) { return gpu().end_capture(stream); }

void launch(Graph graph, Stream stream) {
  gpu().launch(static_cast<SimulatedGpu::Graph*>(graph), stream);
}
void destroy(Graph graph) { gpu().destroy(static_cast<SimulatedGpu::Graph*>(graph)); }

void leave_free(std::size_t bytes) { gpu().leave_free(bytes); }
void leave_all_free() { gpu().leave_free(std::size_t{64} << 30); }
void start_counting_memory() {}
std::size_t peak_hidden_bytes() { return gpu().report().peak_bytes; }
std::size_t hidden_bytes() { return gpu().report().held_bytes; }

}  // namespace testing::machine
}  // namespace fastgemm
