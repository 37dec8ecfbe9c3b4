#include "core/image.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace fastgemm {
namespace {

// The relocations that store an address: for a call, for a pointer in code, and in data.
#ifdef __aarch64__
constexpr std::array<unsigned, 3> kAddressTypes{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
                                                R_AARCH64_ABS64};
#else
constexpr std::array<unsigned, 3> kAddressTypes{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64};
#endif

// DT_GNU_HASH. A bucket holds the index of its first symbol, and the others follow that one.
struct HashTable {
  explicit HashTable(const std::uint32_t* words)
      : buckets(words + 4 + words[2] * (sizeof(ElfW(Addr)) / sizeof *words), words[0]),
        first_symbol(words[1]) {}

  std::uint32_t hash_of(std::uint32_t symbol) const {
    return buckets.data()[buckets.size() + symbol - first_symbol];
  }
  bool ends_bucket(std::uint32_t symbol) const { return (hash_of(symbol) & 1) != 0; }

  std::span<const std::uint32_t> buckets;
  std::uint32_t first_symbol;
};

std::uint32_t old_hash_of(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char letter : name) {
    hash = (hash << 4) + static_cast<unsigned char>(letter);
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0xfffffff;
  }
  return hash;
}

std::uintptr_t page_of(std::uintptr_t address) {
  return address & ~(static_cast<std::uintptr_t>(getpagesize()) - 1);
}

}  // namespace

std::uintptr_t Image::value(ElfW(Sxword) tag) const {
  const auto entry = std::ranges::find(dynamic_, tag, &ElfW(Dyn)::d_tag);
  return entry != dynamic_.end() ? entry->d_un.d_val : 0;
}

// The loader relocates the entries only of a dynamic section that it can write.
template <class T>
const T* Image::table(ElfW(Sxword) tag) const {
  const std::uintptr_t address = value(tag);
  return reinterpret_cast<const T*>(address != 0 && address < base_ ? base_ + address : address);
}

Image::Image(const dl_phdr_info& module)
    : base_(module.dlpi_addr),
      path_(module.dlpi_name),
      segments_(module.dlpi_phdr, module.dlpi_phnum) {
  const auto segment = std::ranges::find(segments_, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (segment == segments_.end()) return;
  const auto* const entries = reinterpret_cast<const ElfW(Dyn)*>(base_ + segment->p_vaddr);
  const auto* end = entries;
  while (end->d_tag != DT_NULL) ++end;
  dynamic_ = {entries, end};
  strings_ = table<char>(DT_STRTAB);
  symbols_ = table<ElfW(Sym)>(DT_SYMTAB);
  hash_table_ = table<std::uint32_t>(DT_GNU_HASH);
}

std::optional<Image> Image::at(std::uint64_t index) {
  std::optional<Image> found;
  find_module([&](const dl_phdr_info& module) {
    if (index-- == 0) found.emplace(module);
    return found.has_value();
  });
  return found;
}

std::optional<Image> Image::opened_as(void* handle) {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return std::nullopt;
  return holding(map->l_ld);
}

std::optional<Image> Image::holding(const void* address) {
  return first([&](const Image& image) { return image.holds(address); });
}

std::optional<Image> Image::named(std::string_view name) {
  return first([&](const Image& image) { return image.is_named(name); });
}

std::string_view Image::soname() const {
  const std::uintptr_t offset = value(DT_SONAME);
  return offset != 0 ? strings_ + offset : "";
}

bool Image::is_named(std::string_view name) const {
  return name == path_ || (!name.empty() && (name == basename(path_) || name == soname()));
}

bool Image::is_fastgemm() const {
  return soname().starts_with("libfastgemm.so") || soname() == kCublasNames;
}

bool Image::holds(const void* address) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - base_;
  return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

std::span<const ElfW(Sym)> Image::hashed_symbols() const {
  if (hash_table_ == nullptr) {
    const auto* const old_table = table<std::uint32_t>(DT_HASH);
    return {symbols_, old_table != nullptr ? old_table[1] : 0};
  }
  const HashTable hashed(hash_table_);
  std::uint32_t last = std::ranges::max(hashed.buckets);
  if (last == 0) return {};
  while (!hashed.ends_bucket(last)) ++last;
  return {symbols_ + hashed.first_symbol, symbols_ + last + 1};
}

const ElfW(Sym) * Image::definition(const char* name) const {
  const auto matches = [&](const ElfW(Sym) & symbol) {
    return symbol.st_shndx != SHN_UNDEF && std::strcmp(strings_ + symbol.st_name, name) == 0;
  };
  if (hash_table_ == nullptr) {
    // DT_HASH: two counts, the first symbol of each bucket, and the next after each symbol.
    const auto* const words = table<std::uint32_t>(DT_HASH);
    if (words == nullptr) return nullptr;
    std::uint32_t i = words[2 + old_hash_of(name) % words[0]];
    while (i != STN_UNDEF && !matches(symbols_[i])) i = words[2 + words[0] + i];
    return i != STN_UNDEF ? &symbols_[i] : nullptr;
  }
  std::uint32_t hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter)
    hash = hash * 33 + static_cast<unsigned char>(*letter);
  const HashTable hashed(hash_table_);
  for (std::uint32_t i = hashed.buckets[hash % hashed.buckets.size()]; i != 0; ++i) {
    if ((hashed.hash_of(i) | 1) == (hash | 1) && matches(symbols_[i])) return &symbols_[i];
    if (hashed.ends_bucket(i)) break;
  }
  return nullptr;
}

void* Image::address_of(const char* name) const {
  const ElfW(Sym)* const symbol = definition(name);
  return symbol != nullptr ? reinterpret_cast<void*>(base_ + symbol->st_value) : nullptr;
}

std::span<const ElfW(Rela)> Image::relocations(ElfW(Sxword) start, ElfW(Sxword) bytes) const {
  return {table<ElfW(Rela)>(start), value(bytes) / sizeof(ElfW(Rela))};
}

std::optional<Slot> Image::slot_of(const ElfW(Rela) & relocation) const {
  const auto type = static_cast<unsigned>(ELF64_R_TYPE(relocation.r_info));
  if (std::ranges::count(kAddressTypes, type) == 0) return std::nullopt;
  const char* const name = strings_ + symbols_[ELF64_R_SYM(relocation.r_info)].st_name;
  if (name[0] == '_' || relocation.r_offset % sizeof(void*) != 0) return std::nullopt;
  return Slot{name, reinterpret_cast<void**>(base_ + relocation.r_offset), relocation.r_addend,
              type == kAddressTypes[0]};
}

bool Image::is_unbound(const Slot& slot) const {
  return slot.is_for_calls && holds(slot.value()) && slot.value() != address_of(slot.name);
}

void Image::replace(const Slot& slot, void* expected, void* wanted) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(slot.address) - base_;
  bool is_data = false;
  bool is_protected = false;  // the loader does that to whole pages, once it has filled the slots
  for (const ElfW(Phdr) & segment : segments_) {
    is_data |= segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
               offset - segment.p_vaddr < segment.p_memsz;
    is_protected |= segment.p_type == PT_GNU_RELRO && offset >= page_of(segment.p_vaddr) &&
                    offset < page_of(segment.p_vaddr + segment.p_memsz);
  }
  void* const page = reinterpret_cast<void*>(page_of(base_ + offset));
  if (!is_data || (is_protected && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)) return;
  std::atomic_ref(*slot.address).compare_exchange_strong(expected, wanted);
  if (is_protected) mprotect(page, 1, PROT_READ);
}

void Image::replace_everywhere(void* expected, void* wanted) const {
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    auto** const end = reinterpret_cast<void**>(base_ + segment.p_vaddr + segment.p_memsz);
    const std::uintptr_t start = (base_ + segment.p_vaddr + sizeof(void*) - 1) / sizeof(void*);
    for (auto** word = reinterpret_cast<void**>(start * sizeof(void*)); word + 1 <= end; ++word) {
      const Slot slot{"", word, 0, false};
      if (slot.value() == expected) replace(slot, expected, wanted);
    }
  }
}

}  // namespace fastgemm
