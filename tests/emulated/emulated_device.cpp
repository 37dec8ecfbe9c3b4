// A Device whose kernels are the real source, run on the CPU. It replaces
// lib/cuda/ at link time, and takes every pointer for its own memory.
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

#include "cuda/device.h"
#include "cuda/probe.h"
#include "schemes/run_plan.h"
#include "support/backend.h"
#include "support/plain_scratch.h"

namespace fastgemm {
namespace {

// Hopper runs every kernel. On another GPU, the planner has to do without wgmma.
int emulated_sm() {
  const char* const sm = std::getenv("FASTGEMM_TEST_SM");
  return sm != nullptr ? std::stoi(sm) : 90;
}

class EmulatedDevice final : public Device {
 public:
  const GpuProfile& profile() const override { return profile_; }
  ThreadState enter() override { return {}; }
  void leave(const ThreadState& /*before*/) noexcept override {}
  Context context() override { return {}; }
  void adopt(const Context& /*context*/) override {}

  ScratchApi* scratch_api() override { return &scratch_; }
  void* allocate(std::size_t bytes, Stream /*stream*/) override {
    return std::memset(operator new(bytes, kAlignment), 0xff, bytes);
  }
  void release(void* memory, Stream /*stream*/) noexcept override {
    operator delete(memory, kAlignment);
  }
  std::size_t free_bytes() override { return std::size_t{1} << 30; }
  void* allocate_pinned(std::size_t bytes) override { return allocate(bytes, nullptr); }
  bool is_pinned(const void* /*memory*/, std::size_t /*bytes*/) override { return false; }

  void copy(const Copy& copy, Stream /*stream*/) override {
    for (std::size_t line = 0; line < copy.lines; ++line) {
      std::memcpy(static_cast<std::byte*>(copy.to) + line * copy.to_pitch,
                  static_cast<const std::byte*>(copy.from) + line * copy.from_pitch,
                  copy.line_bytes);
    }
  }
  void run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) override {
    if (workspace != nullptr) std::memset(workspace, 0xff, plan.workspace_bytes);
    run_plan(problem, plan, workspace, {stream, &info(), 1});
  }
  void store(const Problem& problem, const Output& sums, Stream stream) override {
    store_on_device(problem, sums, {stream, &info(), 1});
  }
  int judge(const Problem& problem, const Output& theirs, GpuVerdict* verdicts,
            Stream stream) override {
    return judge_on_device(problem, theirs, verdicts, {stream, &info(), 1});
  }

  // All work is done by the time it is queued, so there is nothing to order.
  Stream create_stream() override { return this; }
  Event create_event() override { return this; }
  void synchronize(Stream /*stream*/) override {}
  void record(Event /*event*/, Stream /*stream*/) override {}
  void wait(Stream /*stream*/, Event /*event*/) override {}
  void wait_on_host(Event /*event*/) override {}

 private:
  static constexpr std::align_val_t kAlignment{256};
  testing::PlainScratch scratch_{*this};
  // It is small, so that kernels that loop over their work do loop.
  GpuProfile profile_ =
      profile_of({"CPU emulation", emulated_sm(), 2, 227 * 1024, 1.0, 100.0, true, false});
};

}  // namespace

int count_devices() { return 1; }

bool is_exclusive(int /*ordinal*/) { return false; }

Device& open_device(int /*ordinal*/) {
  static EmulatedDevice device;
  return device;
}

// NOLINTBEGIN(readability-convert-member-functions-to-static)
Probe::Probe(std::optional<Stream> stream) : stream_(stream) {}
Probe::~Probe() = default;
Location Probe::locate(const void* /*pointer*/) { return {Memory::device, 0}; }
std::optional<int> Probe::programs_gpu() const { return 0; }
void Probe::wait_for_stream() const {}
// NOLINTEND(readability-convert-member-functions-to-static)

const bool testing::kBackendHasKernels = true;

// FASTGEMM_TEST_KERNELS keeps only the routes whose names start with it. The planner's is "auto".
testing::Backend testing::open_backend() {
  const DeviceInfo& device = open_device(0).info();
  const char* const prefix = std::getenv("FASTGEMM_TEST_KERNELS");
  Backend opened{.routes = routes_on(device),
                 .speed = Speed::emulated,
                 .allocate = allocate_host_block,
                 .narrowed = prefix != nullptr,
                 .wide_routes = wide_routes_on(device)};
  if (prefix == nullptr) return opened;
  for (std::vector<Route>* some : {&opened.routes, &opened.wide_routes})
    std::erase_if(*some, [&](const Route& route) { return !route.name().starts_with(prefix); });
  if (opened.routes.empty()) throw std::runtime_error("no emulated kernel has that name");
  return opened;
}

}  // namespace fastgemm
