// Work that is done once, such as looking up a symbol or loading a library.
#pragma once

#include "core/scopes.h"
#include "core/stack.h"

namespace fastgemm {

template <class Body>
void set_up(const Body& body) noexcept {
  with_large_stack([&] {
    const SetupScope scope;
    body();
  });
}

}  // namespace fastgemm
