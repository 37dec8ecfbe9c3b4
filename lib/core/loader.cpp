#include "core/loader.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <string_view>

#include "core/image.h"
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
  Image(module).any_text({DT_NEEDED, DT_RUNPATH, DT_RPATH}, [&](std::string_view text) {
    add(text);
    return false;
  });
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
