// Copies of host arrays in the backend's memory.
#pragma once

#include <cstring>
#include <vector>

#include "support/backend.h"
#include "support/exact_routine.h"

namespace fastgemm::testing {

template <class T>
std::unique_ptr<Block> upload(const std::vector<T>& values, bool is_fenced = false) {
  std::unique_ptr<Block> block = backend().allocate(values.size() * sizeof(T), is_fenced);
  block->copy(block->data(), static_cast<const void*>(values.data()), values.size() * sizeof(T));
  return block;
}

template <class T>
void download(std::vector<T>& values, const Block& block) {
  block.copy(static_cast<void*>(values.data()), block.data(), values.size() * sizeof(T));
}

// Gives `run` the routine's call on copies of its matrices, and brings the result back.
template <class Run>
auto run_on_backend(ExactRoutine& routine, const Run& run, bool is_fenced = false) {
  const auto a = upload(routine.storage(ExactRoutine::kA), is_fenced);
  const auto b = upload(routine.storage(ExactRoutine::kB), is_fenced);
  const auto c = upload(routine.storage(ExactRoutine::kC), is_fenced);
  const auto status = run(routine.call_on(a->data(), b->data(), c->data()));
  download(routine.storage(ExactRoutine::kC), *c);
  return status;
}

}  // namespace fastgemm::testing
