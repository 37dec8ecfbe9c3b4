// Points the BLAS and cuBLAS calls of a running process at fastgemm, as LD_PRELOAD would have.
//
// A library calls another through a slot that the loader fills in. Each slot is one aligned word,
// so a thread that calls meanwhile reaches either function.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace fastgemm::python {

class JumpSlots {
 public:
  // Redirects the libraries that have been loaded since the last time. `ours` are the handles of
  // fastgemm's libraries.
  void attach(const std::vector<void*>& ours);

  // Undoes all of it.
  void detach();

  // Those that had a slot to redirect.
  std::vector<std::string> libraries() const;

 private:
  struct Slot {
    void** address;
    void* theirs;
    void* ours;
    bool is_read_only;
  };
  struct Library {
    std::shared_ptr<void> handle;  // keeps it loaded
    std::vector<Slot> slots;
  };

  static void replace(const Slot& slot, void* expected, void* wanted);
  static Library redirect(const std::string& path, const std::vector<void*>& ours);

  std::map<std::string, Library> seen_;
};

}  // namespace fastgemm::python
