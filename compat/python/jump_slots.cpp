#include "python/jump_slots.h"

#include <dlfcn.h>

#include <memory>
#include <utility>

#include "core/binding.h"
#include "loader/cublas_entries.h"
#include "loader/other_routines.h"
#include "loader/own_names.h"

namespace fastgemm::python {
namespace {

// Calls `body` if the module is still loaded, and keeps it so meanwhile. This also waits for one
// that another thread is still loading.
template <class Body>
void with_module(const std::string& path, Body body) {
  const std::unique_ptr<void, int (*)(void*)> handle(
      dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
  if (const std::optional<Image> module = handle ? Image::opened_as(handle.get()) : std::nullopt)
    body(*module);
}

// Not if the program has since stored something else there, or means a function of its own.
bool leads_to_library(const Image& module, const Slot& slot, void* value) {
  void* const target = module.is_unbound(slot) ? bound_address(module, slot.name) : value;
  const std::optional<Image> definer = Image::holding(target);
  if (!definer || definer->is_named("") || is_programs_own(slot.name, *definer, module))
    return false;
  // For cuBLAS, the loader goes by versions too.
  if (definer->is_fastgemm() || std::string_view(slot.name).starts_with("cublas"))
    return target == definer->address_of(slot.name);
  return target == bound_address(module, slot.name);
}

// Ours would pass over another library's stand-in for dlsym, so that one stays.
void* our_dlsym(const Image& module, const Slot& slot, void* value) {
  const std::optional<Image> ours = Image::named(kCublasNames);
  const std::optional<Image> theirs =
      Image::holding(module.is_unbound(slot) ? dlsym(dlopen(nullptr, RTLD_LAZY), "dlsym") : value);
  const bool is_plain = theirs && (theirs->is_named("libc.so.6") || theirs->is_named("libdl.so.2"));
  return ours && is_plain ? ours->address_of("dlsym") : nullptr;
}

// XLA looks each function of cuBLASLt up once, and keeps it in a table of jumps that no relocation
// describes.
void redirect_xla(const Image& plugin) {
  for (std::uint64_t index = 0; const std::optional<Image> library = Image::at(index); ++index) {
    if (library->definition("cublasLtGetProperty") == nullptr) continue;
    OurNames().any([&](const char* name) {
      void* const theirs = library->address_of(name);
      void* const entry =
          theirs != nullptr ? cublas_entry(name, Route::looked_up_by_xla, theirs) : nullptr;
      if (entry != nullptr) plugin.replace_everywhere(theirs, entry);
      return false;
    });
  }
}

}  // namespace

void JumpSlots::redirect(const Image& module) {
  if (module.is_fastgemm()) return;
  if (is_xla(module)) redirect_xla(module);
  const OurNames our_names;
  module.any_slot([&](const Slot& slot) {
    void* const theirs = slot.value();
    void* ours = our_names[slot.name];
    if (ours == nullptr) {
      const bool is_dlsym = std::string_view(slot.name) == "dlsym";
      ours = is_dlsym ? our_dlsym(module, slot, theirs) : counter_for(module, slot, counted_);
    } else if (theirs == ours || !leads_to_library(module, slot, theirs)) {
      ours = nullptr;
    } else {
      libraries_.insert(module.path());
      void* const entry = cublas_entry(slot.name, Route::linked, static_cast<void*>(slot.address));
      if (entry != nullptr && slot.is_for_calls) ours = entry;
    }
    if (ours == nullptr) return false;
    redirected_[module.path()][slot.address] = {theirs, ours};
    module.replace(slot, theirs, ours);
    return false;
  });
}

// Another library may have come under the path of one that has gone.
void JumpSlots::forget_unloaded() {
  std::uint64_t unloads = 0;
  find_module([&](const dl_phdr_info& module) {
    unloads = module.dlpi_subs;
    return true;
  });
  if (std::exchange(unloads_, unloads) == unloads) return;
  seen_.clear();
  std::erase_if(libraries_, [](const std::string& path) { return !Image::named(path); });
}

void JumpSlots::attach(Counted counted) {
  if (std::exchange(counted_, counted) != counted) seen_.clear();
  forget_unloaded();
  std::vector<std::string> paths;
  bool is_out_of_memory = false;
  find_module([&](const dl_phdr_info& module) {
    try {
      if (!seen_.contains(module.dlpi_name)) paths.emplace_back(module.dlpi_name);
    } catch (const std::bad_alloc&) {  // which must not pass through the loader
      is_out_of_memory = true;
    }
    return is_out_of_memory;
  });
  if (is_out_of_memory) throw std::bad_alloc();
  for (const std::string& path : paths) {
    with_module(path, [&](const Image& module) { redirect(module); });
    seen_.insert(path);
  }
}

void JumpSlots::attach(const Image& library) {
  forget_unloaded();
  attach_with_needs(library);
}

void JumpSlots::attach_with_needs(const Image& library) {
  if (!seen_.insert(library.path()).second) return;
  redirect(library);
  library.any_text({DT_NEEDED}, [&](std::string_view name) {
    if (const std::optional<Image> needed = Image::named(name)) attach_with_needs(*needed);
    return false;
  });
}

void JumpSlots::detach() {
  for (const auto& entry : redirected_) {
    with_module(entry.first, [&](const Image& module) {
      module.any_slot([&](const Slot& slot) {
        if (const auto found = entry.second.find(slot.address); found != entry.second.end())
          module.replace(slot, found->second.ours, found->second.theirs);
        return false;
      });
    });
  }
  *this = {};
}

}  // namespace fastgemm::python
