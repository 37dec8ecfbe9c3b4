// Points the BLAS and cuBLAS calls of a running process at fastgemm, as LD_PRELOAD would have.
//
// It keeps no library loaded, so one that it has attached may be gone by the next call.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "loader/other_routines.h"

namespace fastgemm::python {

class JumpSlots {
 public:
  // Redirects the libraries that have been loaded since the last time.
  void attach(Counted counted);

  // The same for a library that the caller keeps loaded, and for those that it needs.
  void attach(const Image& library);

  // Undoes all of it.
  void detach();

  // Those whose products were redirected.
  const std::set<std::string>& libraries() const { return libraries_; }

 private:
  struct Redirection {
    void* theirs;
    void* ours;
  };

  void forget_unloaded();
  void attach_with_needs(const Image& library);
  void redirect(const Image& module);

  Counted counted_ = Counted::on_gpu;
  std::uint64_t unloads_ = 0;
  std::set<std::string> seen_;
  std::set<std::string> libraries_;
  std::map<std::string, std::map<void**, Redirection>> redirected_;  // by path and slot
};

}  // namespace fastgemm::python
