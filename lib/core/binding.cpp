#include "core/binding.h"

#include <dlfcn.h>

namespace fastgemm {
namespace {

// The program, or the library whose dlopen brought this module in.
Image root_of(const Image& module) {
  const std::optional<Image> earliest = Image::first([&](const Image& each) {
    return each == module ||
           each.any_text({DT_NEEDED}, [&](std::string_view name) { return module.is_named(name); });
  });
  return !earliest || *earliest == module ? module : root_of(*earliest);
}

bool came_before(const Image& module, const Image& other) {
  return Image::first([&](const Image& each) { return each == module || each == other; }) != other;
}

// Where `handle` has the name, unless that is in a copy of fastgemm.
struct Candidate {
  Candidate(void* handle, const char* name)
      : address(dlsym(handle, name)), module(Image::holding(address)) {
    if (!module || module->is_fastgemm() || module->definition(name) == nullptr) address = nullptr;
  }

  void* address;
  std::optional<Image> module;
};

// A library may join the global scope long after it was loaded. The caller's other slots tell.
bool was_passed_over(const Image& global, const Image& local, const Image& caller) {
  return caller.any_slot([&](const Slot& slot) {
    return local.holds(slot.value()) && !caller.is_unbound(slot) &&
           global.definition(slot.name) != nullptr;
  });
}

}  // namespace

void* global_scope() {
  void* const program = dlopen(nullptr, RTLD_LAZY);
  return dlsym(program, "fastgemm_version") != nullptr ? RTLD_NEXT : program;
}

void* bound_address(const Image& caller, const char* name) {
  const Candidate global(global_scope(), name);
  const Image root = root_of(caller);
  void* const handle = root.is_named("") ? nullptr : dlopen(root.path(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return global.address;
  const Candidate local(handle, name);
  dlclose(handle);
  if (local.address == nullptr || local.address == global.address) return global.address;
  if (global.address == nullptr) return local.address;

  const bool was_global =
      (came_before(*global.module, root) || came_before(*global.module, *local.module)) &&
      !was_passed_over(*global.module, *local.module, caller);
  return was_global ? global.address : local.address;
}

bool is_bound_to(const Image& module, const Slot& slot, void* function) {
  if (module.is_unbound(slot)) return dlsym(dlopen(nullptr, RTLD_LAZY), slot.name) == function;
  return slot.value() == static_cast<char*>(function) + slot.addend;
}

void keep_loaded_for(const Image& caller, const Image& definer) {
  const Image root = root_of(caller);
  const bool is_linked =
      caller.any_text({DT_NEEDED}, [&](std::string_view name) { return definer.is_named(name); });
  if (!is_linked && !root.is_named("") && came_before(definer, root))
    dlopen(definer.path(), RTLD_LAZY | RTLD_NOLOAD);
}

void* keep_loaded(const void* address) {
  const std::optional<Image> library = Image::holding(address);
  return library ? dlopen(library->path(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

}  // namespace fastgemm
