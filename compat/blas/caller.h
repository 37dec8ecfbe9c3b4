// Reads the arguments of a BLAS call as its caller meant them, and hands the call to the library.
//
// A call on host memory that the GPU does not take goes to the caller's own BLAS, with its
// original arguments. So does one that fastgemm finds invalid, since that BLAS may accept it.
#pragma once

#include "api/entry.h"
#include "blas/symbol.h"

namespace fastgemm {

// An integer argument, 32 or 64 bits wide as the caller's own BLAS has it. By value it fills one
// register or stack slot either way, but the upper half of a 32-bit one is undefined.
using BlasInt = std::int64_t;
using BlasInts = const void*;

// What BLAS spells with constants of its own, or in Fortran with letters.
struct Flags {
  bool are_letters;
  int side = 0;
  int uplo = 0;
  int transa = 0;
  int transb = 0;
  int diag = 0;
};

class Caller {
 public:
  Caller(const Symbol& symbol, const void* return_address)
      : symbol_(symbol),
        blas_(caller_blas(symbol.spelling, return_address)),
        is_ilp64_(blas_.is_ilp64() && !symbol.is_lp64) {}

  std::int64_t read(BlasInt value) const {
    return is_ilp64_ ? value : static_cast<std::int32_t>(value);
  }
  std::int64_t read(BlasInts values, std::int64_t index = 0) const {
    return is_ilp64_ ? static_cast<const std::int64_t*>(values)[index]
                     : static_cast<const std::int32_t*>(values)[index];
  }

  // Adds the routine's name, its types and the flags to the call, and spells it as a product.
  // Throws an ArgumentError for a bad letter.
  void complete(Call& call, const Flags& flags) const;

  // Makes the original call again, to this address.
  struct Original {
    template <class Callable>
    Original(const Callable& callable)
        : arguments(&callable), call([](const void* erased, void* function) {
            (*static_cast<const Callable*>(erased))(function);
          }) {}

    const void* arguments;
    void (*call)(const void* arguments, void* function);
  };

  // Completes the call, and runs it or passes it on.
  void run(Call call, const Flags& flags, const Original& original) const;

  // For one part of a grouped batch. Returns false after reporting a failure.
  bool run_part(const Call& call) const;

  // These two return false if the caller's BLAS is not to have the call. The first is for a valid
  // one, whose result goes to `c`.
  bool pass_on(const Original& original, const void* c) const;
  bool pass_on_refused(const Original& original) const;

  // Reports the last outcome.
  void report_failure() const;

  Element type() const { return static_cast<Element>(symbol_.routine.input); }
  const char* name() const { return symbol_.name; }

 private:
  // The hgemm of other libraries has rival ABIs.
  bool may_pass_on() const {
    return is_ilp64_ == blas_.is_ilp64() && symbol_.routine.output != FASTGEMM_F16;
  }

  const Symbol& symbol_;
  const CallerBlas& blas_;
  bool is_ilp64_;
};

// For one of oneMKL's short names, as `sgemm`, that the program got from dlsym: the function that
// it would have got, if that is no BLAS's and may so take any arguments; otherwise `ours`.
void* target_of_bare_name(const Symbol& symbol, const void* return_address, void* ours);

}  // namespace fastgemm
