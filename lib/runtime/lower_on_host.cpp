#include "runtime/lower_on_host.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/call.h"
#include "core/error.h"
#include "core/unaligned.h"
#include "cuda/probe.h"
#include "host/host_gemm.h"

namespace fastgemm {
namespace {

// Calls `body(matrix, its name)` for each array of pointers that the problem follows.
template <class Body>
void for_each_array(Problem& problem, const Body& body) {
  if (problem.reads_inputs()) {
    body(problem.a, "a or b");
    body(problem.b, "a or b");
  }
  body(problem.c, "d");
  if (problem.fusion.addend.data != nullptr) body(problem.fusion.addend, "c");
}

}  // namespace

Execution execute_one_by_one(const Problem& problem, const CallOptions& options,
                             const Origin& origin) {
  Problem whole = problem;
  for_each_array(whole, [&](const auto& array, const char* name) {
    if (Probe().locate(array.data).memory != Memory::host)
      throw ArgumentError("the arrays of pointers must all be on the host, or all on the GPU");
    for (std::int64_t i = 0; i < problem.batch; ++i) {
      Operand one{.data = load_element<void*>(array.data, i), .type = array.type};
      if (one.data == nullptr)
        throw ArgumentError(
            fmt::format("pointer {} of {} is NULL, but the call needs it", i, name));
      if (!is_aligned(one) && Probe().locate(one.data).memory != Memory::host)
        throw ArgumentError(
            fmt::format("pointer {} of {} is not aligned to its elements", i, name));
    }
  });
  Execution execution;
  for_each_part(problem, {1, problem.m, problem.n}, [&](Problem one) {
    for_each_array(one, [](auto& matrix, const char* /*name*/) {
      matrix.data = load_element<void*>(matrix.data, 0);
      matrix.has_pointers = false;
    });
    execution = execute(one, options, origin);
  });
  return execution;
}

Execution execute_and_fuse_on_host(const Problem& problem, const CallOptions& options,
                                   const Origin& origin) {
  constexpr std::int64_t kSide = 8192;
  const std::int64_t m = std::min(problem.m, kSide);
  const std::int64_t n = std::min(problem.n, kSide);
  const std::int64_t batch = std::min(problem.batch, kSide * kSide / (m * n));
  std::vector<float> sums(static_cast<std::size_t>(batch * m * n));
  Execution execution;
  for_each_part(problem, {batch, m, n}, [&](const Problem& part) {
    Problem plain = part;
    plain.alpha = part.alpha == 0 ? 0 : 1;
    plain.beta = 0;
    plain.c = {sums.data(), part.n, part.batch > 1 ? part.m * part.n : 0};
    plain.fusion = {};
    execution = execute(plain, options, origin);
    store_on_host(part, plain.c);
  });
  return execution;
}

}  // namespace fastgemm
