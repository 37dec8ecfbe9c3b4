// Messages to the user, on stderr. They allocate nothing, since memory may be what ran out.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <utility>

namespace fastgemm {

void print_formatted(fmt::string_view format, fmt::format_args values) noexcept;

// Prints "fastgemm: <message>" in one write, so that threads do not mix their lines.
template <class... Values>
void print_message(fmt::format_string<Values...> format, Values&&... values) noexcept {
  print_formatted(format, fmt::make_format_args(values...));
}

enum class Warning : std::uint8_t {
  unusable_host_blas,
  no_host_blas,
  host_blas_calls_back,
  no_such_gpu,
  gpu_not_used,
};

// True only the first time that a process asks about this warning.
bool is_first(Warning warning) noexcept;

template <class... Values>
void warn_once(Warning warning, fmt::format_string<Values...> format, Values&&... values) noexcept {
  if (is_first(warning)) print_message(format, std::forward<Values>(values)...);
}

}  // namespace fastgemm
