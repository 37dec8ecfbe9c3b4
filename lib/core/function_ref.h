// A reference to a callable, which unlike std::function never allocates.
#pragma once

namespace fastgemm {

template <class Result, class... Arguments>
class FunctionRef {
 public:
  constexpr FunctionRef() = default;

  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  explicit operator bool() const { return call_ != nullptr; }
  Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  const void* callable_ = nullptr;
  Result (*call_)(const void*, Arguments...) = nullptr;
};

}  // namespace fastgemm
