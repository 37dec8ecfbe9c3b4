#include "python/jump_slots.h"

#include <dlfcn.h>

#include <memory>
#include <utility>

#include "core/binding.h"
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

}  // namespace

void JumpSlots::redirect(const Image& module) {
  if (module.is_fastgemm()) return;
  const OurNames our_names;
  module.any_slot([&](const Slot& slot) {
    void* const theirs = slot.value();
    void* const ours = our_names[slot.name];
    if (ours == nullptr || theirs == ours || !leads_to_library(module, slot, theirs)) return false;
    redirected_[module.path()][slot.address] = {theirs, ours};
    libraries_.insert(module.path());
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

void JumpSlots::attach() {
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
