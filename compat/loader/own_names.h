// A preloaded library displaces every definition of its names. But a program may have a function
// of its own called sgemm, with any arguments, or a variable called cblas_dgemm. It keeps those.
#pragma once

#include "core/image.h"

namespace fastgemm {

// Whether `name`, one of fastgemm's, is such a thing in `definer` when `caller` uses it.
bool is_programs_own(const char* name, const Image& definer, const Image& caller);

// A quick test of whether any caller may find such a thing in this module.
bool has_own_names(const Image& module);

// Binds the module's uses of such names as the loader would have without fastgemm.
void give_back_own_names(const Image& module);

// Of the two libraries of fastgemm, the function that stands in for `name`; or null.
class OurNames {
 public:
  OurNames();

  void* operator[](const char* name) const;

  template <class Test>
  bool any(Test test) const {
    return std::ranges::any_of(libraries_, [&](const std::optional<Image>& library) {
      return library &&
             library->any_export([&](const char* name) { return is_routine(name) && test(name); });
    });
  }

 private:
  static bool is_routine(std::string_view name) {
    return !name.starts_with("fastgemm_") && !name.starts_with('_') && name != "dlsym";
  }

  std::array<std::optional<Image>, 2> libraries_;
};

}  // namespace fastgemm
