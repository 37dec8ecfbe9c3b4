// What NVIDIA's environment variables ask of cuBLAS, and so of its substitute.
#pragma once

#include <optional>

namespace fastgemm::cublas {

struct Environment {
  const char* objection = nullptr;  // to serving any call
  std::optional<bool> tf32{};       // overrides what each call asks for
  bool emulates_doubles = false;    // an objection to serving those
};

Environment read_environment();

}  // namespace fastgemm::cublas
