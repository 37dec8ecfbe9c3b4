#include "core/loader.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <string_view>

#include "core/ticks.h"

namespace fastgemm {
namespace {

struct alignas(64) LastAnswer {
  std::atomic<std::uint64_t> changes{0};
  std::atomic<std::uint64_t> true_at{0};     // ticks
  std::atomic<std::uint64_t> renewed_at{0};  // when a thread last set out to ask again
} last_answer;

std::uint64_t ask_loader(std::uint64_t now) {
  std::uint64_t changes = 0;
  find_module([&](const dl_phdr_info& module) {
    changes = module.dlpi_adds + module.dlpi_subs;
    // The loader's lock is held here, so an older count never replaces a newer one.
    last_answer.changes = changes;
    last_answer.true_at = now;
    return true;
  });
  return changes;
}

std::span<const ElfW(Phdr)> segments_of(const dl_phdr_info& module) {
  return {module.dlpi_phdr, module.dlpi_phnum};
}

std::uint64_t fingerprint_of(const dl_phdr_info& module) {
  std::uint64_t hash = 0;
  const auto add = [&](std::string_view text) {
    hash = hash * 31 + std::hash<std::string_view>()(text);
  };
  add(module.dlpi_name);
  const auto segments = segments_of(module);
  const auto segment = std::ranges::find(segments, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (segment == segments.end()) return hash;
  const auto* const first = reinterpret_cast<const ElfW(Dyn)*>(module.dlpi_addr + segment->p_vaddr);
  std::uintptr_t strings = 0;
  for (const auto* entry = first; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  }
  if (strings < module.dlpi_addr)
    strings += module.dlpi_addr;  // a read-only table is not relocated
  for (const auto* entry = first; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED || entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
      add(reinterpret_cast<const char*>(strings + entry->d_un.d_val));
  }
  return hash;
}

}  // namespace

std::uint64_t loader_changes(std::uint64_t age) {
  const std::uint64_t true_at = last_answer.true_at;
  const std::uint64_t changes = last_answer.changes;
  const std::uint64_t now = ticks();
  if (now - true_at < age / 2) return changes;
  // One thread renews the answer early, so that the others never find it too old and queue up.
  std::uint64_t renewed_at = last_answer.renewed_at;
  const bool is_my_turn = now - renewed_at >= age / 2 &&
                          last_answer.renewed_at.compare_exchange_strong(renewed_at, now);
  return is_my_turn || now - true_at >= age ? ask_loader(now) : changes;
}

Module module_at(const void* code) {
  constexpr std::uintptr_t kPage = 4096;
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  Module result{address / kPage * kPage, address / kPage * kPage + kPage};
  find_module([&](const dl_phdr_info& module) {
    return std::ranges::any_of(segments_of(module), [&](const ElfW(Phdr) & segment) {
      const std::uintptr_t begin = module.dlpi_addr + segment.p_vaddr;
      if (segment.p_type != PT_LOAD || address - begin >= segment.p_memsz) return false;
      result = {begin, begin + segment.p_memsz, module.dlpi_name, module.dlpi_name[0] == '\0',
                fingerprint_of(module)};
      return true;
    });
  });
  return result;
}

}  // namespace fastgemm
