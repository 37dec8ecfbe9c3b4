// A reference to a callable, which unlike std::function never allocates.
#pragma once

namespace fastgemm {

template <class Result>
class FunctionRef {
 public:
  constexpr FunctionRef() = default;

  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable),
        call_([](const void* erased) { return (*static_cast<const Callable*>(erased))(); }) {}

  explicit operator bool() const { return call_ != nullptr; }
  Result operator()() const { return call_(callable_); }

 private:
  const void* callable_ = nullptr;
  Result (*call_)(const void*) = nullptr;
};

}  // namespace fastgemm
