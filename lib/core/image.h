// The ELF tables of a loaded program or library: the names that it defines, the libraries that it
// needs, and the slots through which it reaches their names. Nothing here allocates or throws.
#pragma once

#include <elf.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <string_view>

#include "core/loader.h"

namespace fastgemm {

inline constexpr const char* kCublasNames = "libfastgemm-cublas.so";

// A word that the loader fills with the address of a name. It is aligned, so a thread that calls
// through it while it changes reaches either function.
struct Slot {
  const char* name;
  void** address;
  std::intptr_t addend;  // the offset into what the name stands for
  bool is_for_calls;     // the program cannot read such a slot, and the loader may fill it late

  void* value() const { return std::atomic_ref(*address).load(); }
};

// Valid while the module stays loaded.
class Image {
 public:
  explicit Image(const dl_phdr_info& module);

  // The first in the order of loading for which `test` is true. That must not call the loader.
  template <class Test>
  static std::optional<Image> first(Test test) {
    std::optional<Image> found;
    find_module([&](const dl_phdr_info& module) {
      if (const Image image(module); test(image)) found = image;
      return found.has_value();
    });
    return found;
  }
  static std::optional<Image> at(std::uint64_t index);  // in the order of loading
  static std::optional<Image> opened_as(void* handle);
  static std::optional<Image> holding(const void* address);
  static std::optional<Image> named(std::string_view name);  // as for is_named

  bool operator==(const Image& other) const { return segments_.data() == other.segments_.data(); }
  const char* path() const { return path_; }  // "" for the program
  std::string_view soname() const;
  bool is_named(std::string_view name) const;  // by its path, its file's name or its soname
  bool is_fastgemm() const;
  bool holds(const void* address) const;

  const ElfW(Sym) * definition(const char* name) const;  // null if it has none
  void* address_of(const char* name) const;              // likewise

  // Whether the loader has yet to fill the slot, at the first call through it.
  bool is_unbound(const Slot& slot) const;

  // Leaves the slot alone unless it holds `expected`.
  void replace(const Slot& slot, void* expected, void* wanted) const;

  // The same for each word of its data.
  void replace_everywhere(void* expected, void* wanted) const;

  // These three call `body` until it returns true, and return whether it did.
  template <class Body>
  bool any_export(Body body) const {
    for (const ElfW(Sym) & symbol : hashed_symbols()) {
      if (symbol.st_shndx != SHN_UNDEF && body(strings_ + symbol.st_name)) return true;
    }
    return false;
  }
  template <class Body>
  bool any_text(std::initializer_list<ElfW(Sxword)> tags, Body body) const {
    return std::ranges::any_of(dynamic_, [&](const ElfW(Dyn) & entry) {
      return std::ranges::count(tags, entry.d_tag) != 0 &&
             body(std::string_view(strings_ + entry.d_un.d_val));
    });
  }
  // It passes over names that start with an underscore, as most of a C++ program's million do.
  template <class Body>
  bool any_slot(Body body) const {
    for (const auto table : {relocations(DT_JMPREL, DT_PLTRELSZ),
                             relocations(DT_RELA, DT_RELASZ).subspan(value(DT_RELACOUNT))}) {
      for (const ElfW(Rela) & relocation : table) {
        if (const std::optional<Slot> slot = slot_of(relocation); slot && body(*slot)) return true;
      }
    }
    return false;
  }

 private:
  std::uintptr_t value(ElfW(Sxword) tag) const;
  template <class T>
  const T* table(ElfW(Sxword) tag) const;
  std::span<const ElfW(Rela)> relocations(ElfW(Sxword) start, ElfW(Sxword) bytes) const;
  std::span<const ElfW(Sym)> hashed_symbols() const;
  std::optional<Slot> slot_of(const ElfW(Rela) & relocation) const;

  std::uintptr_t base_;
  const char* path_;
  std::span<const ElfW(Phdr)> segments_;
  std::span<const ElfW(Dyn)> dynamic_;
  const char* strings_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const std::uint32_t* hash_table_ = nullptr;
};

}  // namespace fastgemm
