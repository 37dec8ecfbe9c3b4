// Matrices in host memory may lie at any address, as the weights in a mapped checkpoint do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/element.h"

namespace fastgemm {

template <class T>
T load_element(const void* data, std::int64_t index) {
  T value;
  std::memcpy(static_cast<void*>(&value),
              static_cast<const std::byte*>(data) + index * std::int64_t{sizeof(T)}, sizeof(T));
  return value;
}

inline Scalar load_scalar(const void* data, Element type) {
  return with_type(type,
                   [&]<class T>(T /*type*/) { return Scalar(widen(load_element<T>(data, 0))); });
}

template <class T>
void store_element(void* data, std::int64_t index, T value) {
  std::memcpy(static_cast<std::byte*>(data) + index * std::int64_t{sizeof(T)}, &value, sizeof(T));
}

}  // namespace fastgemm
