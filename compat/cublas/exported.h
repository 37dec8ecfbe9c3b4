// What the files that define the symbols of libfastgemm-cublas.so have in common.
#pragma once

#include <fastgemm/fastgemm.h>

#include "cublas/library.h"
#include "diagnostics/usage/call_meter.h"

namespace fastgemm::cublas {

// Lets a summary time a call, whichever library runs it.
class Metered {
 public:
  // cuBLASLt's handle has no stream, so its calls give one.
  Metered(const Library& library, Handle handle, std::optional<Stream> stream = {})
      : stream_of_call_{library, handle, stream} {
    meter_.queues_on(stream_of_call_);
  }
  Metered(const Metered&) = delete;
  Metered& operator=(const Metered&) = delete;
  ~Metered() { fastgemm_private_end_metering(outer_); }

 private:
  struct {
    std::optional<Stream> operator()() const {
      Stream found = nullptr;
      return given || library.call(kGetStream, handle, &found) != kSuccess ? given : found;
    }

    const Library& library;
    Handle handle;
    std::optional<Stream> given;
  } stream_of_call_;
  CallMeter meter_;
  CallMeter* outer_ = fastgemm_private_begin_metering(&meter_);
};

template <class Routine>
Status serve(const Library& library, const char* name, const Routine& routine,
             FunctionRef<Status> original) {
  const Metered metered(library, routine.handle);
  return run(library, name, routine, original);
}

// NOLINTBEGIN(bugprone-macro-parentheses): their arguments are names and types

#define EXPORTED extern "C" FASTGEMM_API Status

// Inside the function `name`, whose return address tells who called. The file sets kFirstSlot.
#define BIND_ORIGINAL(name, ...)                                                        \
  static constexpr Function<decltype(name)> kOriginal{#name, kFirstSlot + __COUNTER__}; \
  const Library& library = Library::of(__builtin_return_address(0));                    \
  const auto original = [&] { return library.pass_on(kOriginal, __VA_ARGS__); }

#define BOTH_WIDTHS(DEFINE, name, ...)         \
  DEFINE(name, int __VA_OPT__(, ) __VA_ARGS__) \
  DEFINE(name##_64, std::int64_t __VA_OPT__(, ) __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)

}  // namespace fastgemm::cublas
