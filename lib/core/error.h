// Failures travel as exceptions inside the library; the entry points turn them into a status.
#pragma once

#include <fastgemm/fastgemm.h>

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

class ArgumentError : public Error {
 public:
  explicit ArgumentError(const std::string& message, int blas_position = 0)
      : Error(FASTGEMM_INVALID_ARGUMENT, message), blas_position_(blas_position) {}

  // The argument's place in Fortran's SGEMM, or 0 if it has none.
  int blas_position() const { return blas_position_; }

 private:
  int blas_position_;
};

// Prints "fastgemm: <message>" on stderr, in one write so that threads do not mix their lines.
void print_message(const std::string& message);

}  // namespace fastgemm
