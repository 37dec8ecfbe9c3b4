#include "support/backend.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "core/integer.h"

namespace fastgemm::testing {
namespace {

// Pages that are never touched cost nothing, so matrices may have enormous gaps.
class HostBlock final : public Block {
 public:
  HostBlock(std::size_t bytes, bool fenced)
      : page_(static_cast<std::size_t>(getpagesize())),
        usable_(round_up(bytes, page_)),
        mapping_(mmap(nullptr, usable_ + page_, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
        offset_(fenced ? usable_ - bytes : 0) {
    if (mapping_ == MAP_FAILED || mprotect(mapping_, usable_, PROT_READ | PROT_WRITE) != 0)
      throw std::bad_alloc();
  }
  ~HostBlock() override { munmap(mapping_, usable_ + page_); }

  std::byte* data() const override { return static_cast<std::byte*>(mapping_) + offset_; }
  void copy(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
  void make_read_only() override { mprotect(mapping_, usable_, PROT_READ); }

 private:
  std::size_t page_;
  std::size_t usable_;
  void* mapping_;
  std::size_t offset_;
};

}  // namespace

const Backend& backend() {
  static const Backend opened = open_backend();
  return opened;
}

std::vector<Route> routes_on(const DeviceInfo& device) {
  std::vector<Route> routes;
  for (const KernelSpec& spec : kCatalog) {
    if (!runs_on(spec, device) || sum_of(input_of(spec.format)) != Element::f32) continue;
    routes.push_back({&spec, input_of(spec.format),
                      spec.format == Format::tf32 ? Math::tf32 : Math::fp32, true});
  }
  for (const Element input : {Element::f32, Element::f16, Element::bf16}) {
    routes.push_back({nullptr, input, Math::fp32, true});
  }
  routes.push_back({nullptr, Element::f32, Math::strict, true});
  return routes;
}

std::vector<Route> wide_routes_on(const DeviceInfo& device) {
  std::vector<Route> routes;
  for (const KernelSpec& spec : kCatalog) {
    if (runs_on(spec, device) && sum_of(input_of(spec.format)) != Element::f32)
      routes.push_back({&spec, input_of(spec.format), Math::fp32, true});
  }
  return routes;
}

std::unique_ptr<Block> allocate_host_block(std::size_t bytes, bool fenced) {
  return std::make_unique<HostBlock>(bytes, fenced);
}

}  // namespace fastgemm::testing
