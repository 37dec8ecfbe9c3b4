#include "python/jump_slots.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <string_view>

#include "core/loader.h"

namespace fastgemm::python {
namespace {

// The relocations that store a function's address: for a call, for a pointer in code, and in data.
#if defined(__x86_64__)
constexpr std::array<unsigned, 3> kAddressTypes{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64};
#elif defined(__aarch64__)
constexpr std::array<unsigned, 3> kAddressTypes{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
                                                R_AARCH64_ABS64};
#else
constexpr std::array<unsigned, 0> kAddressTypes{};
#endif

std::uintptr_t page_of(std::uintptr_t address) {
  return address & ~(static_cast<std::uintptr_t>(getpagesize()) - 1);
}

const link_map* map_of(void* handle) {
  link_map* map = nullptr;
  return dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map : nullptr;
}

// Spares most of the million symbols of a large program a search.
bool could_be_ours(std::string_view name) {
  return name.starts_with("cublas") ||
         (!name.starts_with("_Z") &&
          std::ranges::any_of(std::array{"gemm", "GEMM", "syrk", "SYRK"}, [&](const char* part) {
            return name.find(part) != std::string_view::npos;
          }));
}

void* our_function(const std::vector<void*>& ours, const char* name) {
  if (!could_be_ours(name) || std::string_view(name).starts_with("fastgemm_")) return nullptr;
  for (void* const library : ours) {
    if (void* const function = dlsym(library, name)) return function;
  }
  return nullptr;
}

// A loaded library's tables.
class Image {
 public:
  explicit Image(const link_map& map) : map_(map) {
    find_module([&](const dl_phdr_info& module) {
      if (module.dlpi_addr != map.l_addr || std::string_view(module.dlpi_name) != map.l_name)
        return false;
      segments_ = {module.dlpi_phdr, module.dlpi_phnum};
      return true;
    });
  }

  std::uintptr_t value(ElfW(Sxword) tag) const {
    for (const ElfW(Dyn)* entry = map_.l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // The loader relocates the entries only of a dynamic section that it can write.
  template <class T>
  const T* table(ElfW(Sxword) tag) const {
    const std::uintptr_t address = value(tag);
    return reinterpret_cast<const T*>(address < map_.l_addr ? map_.l_addr + address : address);
  }

  std::span<const ElfW(Rela)> relocations(ElfW(Sxword) start, ElfW(Sxword) bytes) const {
    return {table<ElfW(Rela)>(start), value(bytes) / sizeof(ElfW(Rela))};
  }

  bool is_writable(std::uintptr_t offset) const {
    return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
             offset - segment.p_vaddr < segment.p_memsz;
    });
  }

  // The loader protects the whole pages of this segment once it has filled the slots.
  bool is_protected(std::uintptr_t offset) const {
    return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_GNU_RELRO && offset >= page_of(segment.p_vaddr) &&
             offset < page_of(segment.p_vaddr + segment.p_memsz);
    });
  }

 private:
  const link_map& map_;
  std::span<const ElfW(Phdr)> segments_;
};

}  // namespace

void JumpSlots::replace(const Slot& slot, void* expected, void* wanted) {
  void* const page =
      reinterpret_cast<void*>(page_of(reinterpret_cast<std::uintptr_t>(slot.address)));
  if (slot.is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref(*slot.address).compare_exchange_strong(expected, wanted);
  if (slot.is_read_only) mprotect(page, 1, PROT_READ);
}

JumpSlots::Library JumpSlots::redirect(const std::string& path, const std::vector<void*>& ours) {
  // This also waits for a library that another thread is still loading.
  void* const handle = dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return {};
  Library library{std::shared_ptr<void>(handle, dlclose), {}};
  const link_map* const map = map_of(handle);
  if (map == nullptr || map->l_ld == nullptr || std::ranges::count(ours, handle) != 0)
    return library;

  const Image image(*map);
  const auto* const symbols = image.table<ElfW(Sym)>(DT_SYMTAB);
  const char* const names = image.table<char>(DT_STRTAB);
  // The first ones name no symbol.
  const auto of_data = image.relocations(DT_RELA, DT_RELASZ).subspan(image.value(DT_RELACOUNT));
  for (const auto relocations : {image.relocations(DT_JMPREL, DT_PLTRELSZ), of_data}) {
    for (const ElfW(Rela) & relocation : relocations) {
      if (std::ranges::count(kAddressTypes, ELF64_R_TYPE(relocation.r_info)) == 0 ||
          relocation.r_addend != 0)
        continue;
      void* const function =
          our_function(ours, names + symbols[ELF64_R_SYM(relocation.r_info)].st_name);
      const std::uintptr_t offset = relocation.r_offset;
      if (function == nullptr || offset % sizeof(void*) != 0 || !image.is_writable(offset))
        continue;
      auto** const address = reinterpret_cast<void**>(map->l_addr + offset);
      void* const theirs = std::atomic_ref(*address).load();
      if (theirs == nullptr) continue;  // a weak symbol that the program lacks
      library.slots.push_back({address, theirs, function, image.is_protected(offset)});
    }
  }
  for (const Slot& slot : library.slots) replace(slot, slot.theirs, slot.ours);
  return library;
}

void JumpSlots::attach(const std::vector<void*>& ours) {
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
    const auto [place, is_new] = seen_.try_emplace(path);
    if (is_new) place->second = redirect(path, ours);
  }
}

void JumpSlots::detach() {
  for (const auto& [path, library] : seen_) {
    for (const Slot& slot : library.slots) replace(slot, slot.ours, slot.theirs);
  }
  seen_.clear();
}

std::vector<std::string> JumpSlots::libraries() const {
  std::vector<std::string> paths;
  for (const auto& [path, library] : seen_) {
    if (!library.slots.empty()) paths.push_back(path.empty() ? "the program" : path);
  }
  return paths;
}

}  // namespace fastgemm::python
