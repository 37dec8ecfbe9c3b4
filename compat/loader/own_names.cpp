#include "loader/own_names.h"

#include <dlfcn.h>

#include "core/binding.h"
#include "host/blas_library.h"

namespace fastgemm {

OurNames::OurNames()
    : libraries_{Image::holding(reinterpret_cast<const void*>(has_own_names)),
                 Image::named(kCublasNames)} {}

void* OurNames::operator[](const char* name) const {
  for (const std::optional<Image>& library : libraries_) {
    void* const function = library ? library->address_of(name) : nullptr;
    if (function != nullptr) return is_routine(name) ? function : nullptr;
  }
  return nullptr;
}

bool is_programs_own(const char* name, const Image& definer, const Image& caller) {
  const ElfW(Sym)* const symbol = definer.definition(name);
  if (symbol == nullptr) return false;
  const int type = ELF64_ST_TYPE(symbol->st_info);
  if (type == STT_OBJECT || type == STT_COMMON) return true;
  const std::string_view text = name;
  if (text.starts_with("cublas") || is_a_blas(definer)) return false;
  // Another library that has only sgemm_ or cblas_sgemm may be a tracer, or part of a BLAS.
  const bool is_bare = !text.ends_with('_') && text.find("cblas_") == std::string_view::npos;
  return is_bare || definer == caller;
}

bool has_own_names(const Image& module) {
  return !module.is_fastgemm() && !module.is_named("") &&
         OurNames().any([&](const char* name) { return is_programs_own(name, module, module); });
}

void give_back_own_names(const Image& module) {
  if (module.is_fastgemm()) return;
  const OurNames ours;
  module.any_slot([&](const Slot& slot) {
    auto* const function = static_cast<char*>(ours[slot.name]);
    void* const value = slot.value();
    if (function == nullptr || !is_bound_to(module, slot, function)) return false;
    auto* const own = static_cast<char*>(bound_address(module, slot.name));
    const std::optional<Image> definer = Image::holding(own);
    if (definer && is_programs_own(slot.name, *definer, module)) {
      keep_loaded_for(module, *definer);
      module.replace(slot, value, own + slot.addend);
    }
    return false;
  });
}

}  // namespace fastgemm
