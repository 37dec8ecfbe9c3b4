#include "runtime/heap.h"

#include <cstddef>
#include <cstdlib>
#include <new>

namespace fastgemm::testing {
namespace {

thread_local int unwatched = 0;

struct alignas(std::max_align_t) Header {
  bool watched;
};

void* take(std::size_t bytes) noexcept {
  const bool watched = unwatched == 0;
  if (watched) {
    const std::int64_t number = heap.requests++;
    if (number >= heap.fail_from && number < heap.fail_until) return nullptr;
  }
  auto* const header = static_cast<Header*>(std::malloc(sizeof(Header) + bytes));
  if (header == nullptr) return nullptr;
  header->watched = watched;
  heap.live += watched;
  return header + 1;
}

void give_back(void* memory) noexcept {
  if (memory == nullptr) return;
  Header* const header = static_cast<Header*>(memory) - 1;
  heap.live -= header->watched;
  std::free(header);
}

}  // namespace

constinit Heap heap;

UnwatchedHeap::UnwatchedHeap() { ++unwatched; }
UnwatchedHeap::~UnwatchedHeap() { --unwatched; }

}  // namespace fastgemm::testing

using fastgemm::testing::give_back;
using fastgemm::testing::take;

void* operator new(std::size_t bytes) {
  if (void* const memory = take(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new[](std::size_t bytes) { return operator new(bytes); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return take(bytes);
}
void* operator new[](std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return take(bytes);
}
void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete[](void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { give_back(memory); }
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept { give_back(memory); }
