#include "blas/batches.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/error.h"
#include "core/unaligned.h"
#include "runtime/operand_location.h"

namespace fastgemm {
namespace {

void check_arrays(const Caller& caller, const Groups& groups) {
  const auto check_count = [](const std::string& name, std::int64_t count) {
    if (count >= 0) return;
    throw ArgumentError(name + " = " + std::to_string(count) + ", but it must be 0 or more");
  };
  check_count("group_count", groups.count);
  if (groups.count == 0) return;
  const std::pair<const char*, const void*> arrays[] = {
      {"transa", groups.transa}, {"transb", groups.transb},
      {"m", groups.m},           {"n", groups.n},
      {"k", groups.k},           {"alpha", groups.alpha},
      {"a", groups.a},           {"lda", groups.lda},
      {"b", groups.b},           {"ldb", groups.ldb},
      {"beta", groups.beta},     {"c", groups.c},
      {"ldc", groups.ldc},       {"group_size", groups.sizes}};
  for (const auto& [name, array] : arrays) {
    if (array == nullptr) throw ArgumentError(std::string("the array of ") + name + " is NULL");
  }
  for (std::int64_t group = 0; group < groups.count; ++group) {
    check_count("group_size", caller.read(groups.sizes, group));
  }
}

// Widens the call to the evenly spaced products from `first` on, so that they travel together.
void take_run(const Groups& groups, std::int64_t first, std::int64_t end, Call& call) {
  // Any two are evenly spaced, even if one is on the GPU and the other is not.
  constexpr std::int64_t kShortestRun = 3;
  if (end - first < kShortestRun) return;
  const auto strides_after = [&](std::int64_t i) {
    const auto bytes = [&](const auto* pointers) {
      return reinterpret_cast<std::intptr_t>(pointers[i + 1]) -
             reinterpret_cast<std::intptr_t>(pointers[i]);
    };
    return std::array{bytes(groups.a), bytes(groups.b), bytes(groups.c)};
  };
  const auto strides = strides_after(first);
  const std::int64_t element = size_of(static_cast<Element>(call.input));
  const std::int64_t c_lines = call.layout == FASTGEMM_ROW_MAJOR ? call.m : call.n;
  const bool ascending = std::ranges::all_of(
      strides, [&](std::int64_t bytes) { return bytes >= 0 && bytes % element == 0; });
  if (!ascending || c_lines <= 0 || strides[2] / element / c_lines < call.ldc) return;
  std::int64_t count = 2;
  while (first + count < end && strides_after(first + count - 1) == strides) ++count;
  if (count < kShortestRun) return;
  call.batch = count;
  call.stride_a = strides[0] / element;
  call.stride_b = strides[1] / element;
  call.stride_c = strides[2] / element;
}

// Calls `body` with each strided batch until it returns false.
template <class Body>
void for_each_run(const Caller& caller, const Groups& groups, Body body) {
  std::int64_t i = 0;
  for (std::int64_t g = 0; g < groups.count; ++g) {
    const std::int64_t end = i + caller.read(groups.sizes, g);
    const auto scalar_in = [&](const void* array) {
      return load_scalar(static_cast<const std::byte*>(array) + g * size_of(caller.type()),
                         caller.type());
    };
    while (i < end) {
      Call call{.layout = groups.layout,
                .m = caller.read(groups.m, g),
                .n = caller.read(groups.n, g),
                .k = caller.read(groups.k, g),
                .alpha = scalar_in(groups.alpha),
                .a = groups.a[i],
                .lda = caller.read(groups.lda, g),
                .b = groups.b[i],
                .ldb = caller.read(groups.ldb, g),
                .beta = scalar_in(groups.beta),
                .c = groups.c[i],
                .ldc = caller.read(groups.ldc, g)};
      caller.complete(
          call, {.are_letters = false, .transa = groups.transa[g], .transb = groups.transb[g]});
      take_run(groups, i, end, call);
      if (!body(call)) return;
      i += call.batch;
    }
  }
}

}  // namespace

void multiply_groups(const Caller& caller, const Groups& groups, const Caller::Original& original) {
  bool is_readable = false;
  bool on_host = true;
  bool all_passed_on = true;
  bool is_valid = true;
  try {
    check_arrays(caller, groups);
    is_readable = true;
    for_each_run(caller, groups, [&](const Call& call) {
      if (is_only_passed_on(call)) return true;
      all_passed_on = false;
      on_host = on_host && is_in_host_memory(call);
      return true;
    });
    if (!all_passed_on) {
      for_each_run(caller, groups, [](const Call& call) {
        check_alignment(call, describe(call));
        return true;
      });
    }
  } catch (const std::exception& error) {
    record_failure(caller.name(), error);
    is_valid = false;
  }
  if (!is_valid) {
    if (!is_readable || !on_host || !caller.pass_on_refused(original)) caller.report_failure();
    return;
  }
  record_success(kHostKernel);
  // In one call, so that the BLAS shares the products among its threads as it would without us.
  if (all_passed_on && caller.pass_on(original, nullptr)) return;
  for_each_run(caller, groups, [&](const Call& call) { return caller.run_part(call); });
}

}  // namespace fastgemm
