#include "cuda/stream_timer.h"

#include "core/lazy.h"
#include "core/scopes.h"
#include "cuda/driver.h"

namespace fastgemm {
namespace {

// From cuda.h, as in driver.h.
constexpr int kNotReady = 600;
constexpr int kRelaxedCapture = 2;

struct EventFunctions {
  int (*context_id)(void* context, unsigned long long* id);  // of the current one, given null
  int (*create)(Event* event, unsigned flags);
  int (*record)(Event event, Stream stream);
  int (*elapsed_ms)(float* ms, Event first, Event last);
  int (*destroy)(Event event);
  bool is_complete;
};

// The driver must be loaded.
const EventFunctions& events() {
  static constinit Lazy<const EventFunctions> kept;
  return kept.get([] {
    const SetupScope scope;
    void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const auto find = [&]<class Function>(const char* name, Function*& function) {
      function = reinterpret_cast<Function*>(dlsym(library, name));
      return function != nullptr;
    };
    auto found = std::make_unique<EventFunctions>();
    found->is_complete =
        find("cuCtxGetId", found->context_id) && find("cuEventCreate", found->create) &&
        find("cuEventRecord", found->record) && find("cuEventElapsedTime", found->elapsed_ms) &&
        find("cuEventDestroy_v2", found->destroy);
    return std::unique_ptr<const EventFunctions>(std::move(found));
  });
}

// Otherwise asking about an event would spoil a capture that is under way on another stream.
class RelaxedCapture {
 public:
  RelaxedCapture() { loaded_driver()->exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { loaded_driver()->exchange_capture_mode(&mode_); }

 private:
  int mode_ = kRelaxedCapture;
};

// Holds the GPU's primary context, if the program has one. It never makes one.
class PrimaryContext {
 public:
  explicit PrimaryContext(int gpu) : gpu_(gpu) {
    unsigned flags = 0;
    int is_active = 0;
    if (loaded_driver()->primary_context_state(gpu, &flags, &is_active) == 0 && is_active != 0)
      loaded_driver()->retain_primary_context(&handle, gpu);
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() {
    if (handle != nullptr) loaded_driver()->release_primary_context(gpu_);
  }

  void* handle = nullptr;

 private:
  int gpu_;
};

}  // namespace

bool is_being_captured(Stream stream) {
  const Driver* const driver = loaded_driver();
  int status = 0;
  return driver != nullptr &&
         (driver->is_capturing(stream, &status) == Driver::kCaptureImplicit || status != 0);
}

bool StreamTimer::start(Stream stream) {
  if (loaded_driver() == nullptr || !events().is_complete ||
      loaded_driver()->gpu_of_context(&gpu_) != 0 ||
      events().context_id(nullptr, &context_id_) != 0) {
    return false;
  }
  const RelaxedCapture relaxed;
  stream_ = stream;
  const bool has_started = events().create(&first_, 0) == 0 && events().create(&last_, 0) == 0 &&
                           events().record(first_, stream) == 0;
  if (!has_started) destroy_events();
  return has_started;
}

bool StreamTimer::stop() {
  const RelaxedCapture relaxed;
  const bool has_stopped = !is_being_captured(stream_) && events().record(last_, stream_) == 0;
  if (!has_stopped) destroy_events();
  return has_stopped;
}

StreamTimer::Reading StreamTimer::poll() const {
  const RelaxedCapture relaxed;
  // The events went with their context, unless that is the current one or the primary one.
  const auto is_mine = [&](void* context) {
    unsigned long long id = 0;
    return events().context_id(context, &id) == 0 && id == context_id_;
  };
  std::optional<PrimaryContext> primary;
  if (!is_mine(nullptr) && !is_mine(primary.emplace(gpu_).handle)) return {true};
  float ms = 0;
  const int status = events().elapsed_ms(&ms, first_, last_);
  if (status == kNotReady) return {false};
  destroy_events();
  return {true, status == 0 ? std::optional(1e-3 * ms) : std::nullopt};
}

void StreamTimer::destroy_events() const {
  for (Event event : {first_, last_}) {
    if (event != nullptr) events().destroy(event);
  }
}

}  // namespace fastgemm
