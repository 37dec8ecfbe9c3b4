// Failures travel as exceptions inside the library; the entry points turn them into a status.
#pragma once

#include <fastgemm/fastgemm.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace fastgemm {

class Error : public std::runtime_error {
 public:
  Error(fastgemm_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  fastgemm_status status() const { return status_; }

 private:
  fastgemm_status status_;
};

// The arguments that BLAS reports by number.
enum class Argument : std::uint8_t {
  other,
  side,
  uplo,
  diag,
  transa,
  transb,
  m,
  n,
  k,
  a,
  lda,
  b,
  ldb,
  c,
  ldc
};

class ArgumentError : public Error {
 public:
  explicit ArgumentError(const std::string& message, Argument argument = Argument::other)
      : Error(FASTGEMM_INVALID_ARGUMENT, message), argument_(argument) {}

  Argument argument() const { return argument_; }

 private:
  Argument argument_;
};

}  // namespace fastgemm
