// Function addresses that are handed out at run time. Each leads to an Entry, which knows something
// that the call's arguments do not tell, such as which of two cuBLAS libraries its caller meant.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

namespace fastgemm {

// The arguments of any C function of BLAS, LAPACK or NVIDIA's libraries that returns an integer or
// nothing. On x86-64 they fill these registers and then the stack. What a function does not take is
// copied along unread.
struct AnyArguments {
  using Word = std::uintptr_t;
  struct Stack {
    Word words[22];
  };

  Word call(void* function) const {
    using Any = Word(Word, Word, Word, Word, Word, Word, double, double, Stack);
    const auto [a, b, c, d, e, f] = words;
    return reinterpret_cast<Any*>(function)(a, b, c, d, e, f, reals[0], reals[1], *stack);
  }

  std::array<Word, 6> words;
  std::array<double, 2> reals;
  const Stack* stack;
};

// An Entry has `==`, and an `operator()` that takes AnyArguments. Nothing here takes a lock.
template <class Entry, std::size_t kCount>
class EntryPoints {
 public:
  // The same address for the same entry. Null if none is left, or on another processor.
  static void* address_for([[maybe_unused]] const Entry& entry) {
#ifdef __x86_64__
    static constexpr auto kFunctions = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      return std::array{&enter<kIndex>...};
    }
    (std::make_index_sequence<kCount>());
    for (std::size_t i = 0; i < kCount; ++i) {
      Place& place = places_[i];
      if (!place.is_taken.exchange(true)) {
        place.entry = entry;
        place.is_ready = true;
      }
      if (place.is_ready && place.entry == entry) return reinterpret_cast<void*>(kFunctions[i]);
    }
#endif
    return nullptr;
  }

 private:
  using Word = AnyArguments::Word;

  struct Place {
    std::atomic<bool> is_taken{false};
    std::atomic<bool> is_ready{false};
    Entry entry{};
  };

  template <std::size_t kIndex>
  [[gnu::no_sanitize("address")]] static Word enter(Word a, Word b, Word c, Word d, Word e, Word f,
                                                    double x, double y, AnyArguments::Stack stack) {
    return places_[kIndex].entry({{a, b, c, d, e, f}, {x, y}, &stack});
  }

  static constinit inline std::array<Place, kCount> places_{};
};

}  // namespace fastgemm
