#include "api/offer.h"

#include <string_view>

#include "api/entry.h"
#include "core/scopes.h"
#include "core/stack.h"
#include "diagnostics/compare/gpu_comparison.h"
#include "diagnostics/log.h"
#include "diagnostics/process_tally.h"
#include "diagnostics/usage/call_meter.h"
#include "diagnostics/usage/reasons.h"
#include "plan/cublas_model.h"
#include "plan/scheme.h"
#include "runtime/floating_point_scope.h"
#include "runtime/operand_location.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

constexpr const char* kCublasKernel = "cublas";

// A program's wish for TF32 counts unless the user insists on FMA.
Math math_of(const Offer& offer, const Settings& settings) {
  const Math chosen = settings.defaults.math;
  return offer.allows_tf32 && chosen != Math::strict ? Math::tf32 : chosen;
}

// From what an offer has before it is completed.
bool is_hopeless(const Offer& offer) {
  const Call& call = offer.call;
  const auto input = static_cast<Element>(call.input);
  return plainly_suits_cublas({.m = call.m,
                               .n = call.n,
                               .k = call.k,
                               .batch = call.batch,
                               .math = offer.allows_tf32 ? Math::tf32 : Math::fp32,
                               .a = {call.a, call.lda, call.stride_a, Major::k, input},
                               .b = {call.b, call.ldb, call.stride_b, Major::k, input},
                               .c = {call.c, call.ldc, call.stride_c,
                                     static_cast<Element>(call.output), call.has_pointers}});
}

Objection object_before_planning(Offer& offer, const Settings& settings) {
  if (settings.cublas == CublasPolicy::never) return "FASTGEMM_CUBLAS=never";
  if (offer.objection != nullptr) return offer.objection;
  if (!includes(settings.routines, offer.call)) return "not in FASTGEMM_ROUTINES";
  const auto cannot_gain = [&] {
    return settings.cublas == CublasPolicy::automatic && is_hopeless(offer);
  };
  if (cannot_gain()) return kNoGain;
  if (const Objection objection = offer.complete()) return objection;
  return cannot_gain() ? kNoGain : nullptr;
}

Objection serve(const Offer& offer, const Settings& settings, Execution& execution) {
  Problem problem = describe(offer.call);
  if (!problem.reads_inputs()) return "nothing to multiply";
  check_alignment(offer.call, problem);
  problem.math = math_of(offer, settings);
  CallOptions options = settings.defaults;
  options.request.must_beat_cublas = settings.cublas == CublasPolicy::automatic;
  options.stream = offer.stream;

  const FloatingPointScope floating_point;
  OfferedGemm gemm(problem, options);
  if (const Objection objection = gemm.prepare()) return objection;
  if (const Objection objection = offer.verify ? offer.verify() : nullptr) return objection;
  const DeviceScope scope(gemm.device());
  Tally* const tally = settings.compare ? the_tally() : nullptr;
  const std::optional<Finding> finding =
      tally != nullptr ? compare_with_cublas(problem, gemm, offer.run_cublas, offer.stream)
                       : std::nullopt;
  // XLA captures each call again whenever a buffer moves, and fails if the nodes then differ. So
  // its plan must not depend on how much of our scratch memory is left.
  const bool must_repeat = offer.may_be_xla && gemm.device().is_capturing(offer.stream);
  if (const Objection objection = must_repeat ? gemm.queue_in(offer.own_workspace) : gemm.queue())
    return objection;

  execution = {kernel_name(gemm.plan()), kCurrentDevice, gemm.plan()};
  if (finding) {
    tally->add(
        TallyKey::of(offer.call.routine, shape_of(offer.call), execution.kernel, Peer::cublas),
        *finding);
  } else if (tally != nullptr) {
    tally->add_unchecked();
  }
  return nullptr;
}

Objection try_to_serve(Offer& offer, const Settings& settings, Execution& execution) {
  if (const Objection objection = object_before_planning(offer, settings)) return objection;
  try {
    return serve(offer, settings, execution);
  } catch (const ArgumentError&) {
    return "arguments that fastgemm refuses";
  } catch (const std::exception&) {
    return "the GPU failed";
  }
}

bool consider(Offer& offer) {
  const Settings& settings = runtime().settings();
  CallMeter& meter = *meter_of_offer();
  meter.start(offer.call);
  Execution execution{kCublasKernel};
  const Objection objection = try_to_serve(offer, settings, execution);
  record_success(execution.kernel);
  try {
    if (settings.log) log_call(offer.call, execution, settings.cpu, objection);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the call may be queued already
  }
  if (Tally* const tally = settings.compare && objection != nullptr ? the_tally() : nullptr)
    tally->add(TallyKey::of(offer.call.routine, shape_of(offer.call), objection, Peer::none), {});
  const bool is_tf32 = offer.allows_tf32 && offer.call.input == FASTGEMM_F32;
  meter.ran(objection != nullptr ? "cuBLAS" : kServed, objection, is_tf32 ? "tf32" : nullptr);
  return objection == nullptr;
}

}  // namespace
}  // namespace fastgemm

bool fastgemm_private_waives_offer() noexcept {
  const fastgemm::Settings* const settings = fastgemm::runtime().settings_if_read();
  if (settings == nullptr || settings->log || settings->compare ||
      settings->cublas == fastgemm::CublasPolicy::always ||
      (settings->counts_calls && !fastgemm::leave_small_call_unmetered())) {
    return false;
  }
  fastgemm::record_success(fastgemm::kCublasKernel);
  return true;
}

bool fastgemm_private_offer(fastgemm::Offer& offer) noexcept {
  if (offer.size != sizeof offer || std::string_view(offer.version) != FASTGEMM_VERSION)
    return false;
  const fastgemm::CallScope scope;
  bool is_served = false;
  fastgemm::with_large_stack([&] {
    try {
      is_served = fastgemm::consider(offer);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): no room for the settings
    }
  });
  return is_served;
}
