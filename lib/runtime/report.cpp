#include "runtime/report.h"

#include <iomanip>
#include <sstream>
#include <vector>

#include "core/error.h"
#include "runtime/binding.h"
#include "runtime/settings.h"

namespace fastgemm {
namespace {

// Returns the cards that can be used, by ordinal; null for the others.
std::vector<const DeviceInfo*> report_devices(std::ostream& out) {
  std::vector<const DeviceInfo*> cards;
  out << "devices\n";
  try {
    cards.resize(static_cast<std::size_t>(count_devices()));
  } catch (const Error& error) {
    out << "  no GPU is in use: " << error.what() << "\n";
  }
  for (std::size_t ordinal = 0; ordinal < cards.size(); ++ordinal) {
    out << "  " << ordinal << ": ";
    try {
      const DeviceInfo& card = open_device(static_cast<int>(ordinal)).info();
      out << card.name << ", sm_" << card.sm << ", " << card.multiprocessors << " multiprocessors, "
          << static_cast<int>(card.memory_gb_per_s) << " GB/s\n";
      cards[ordinal] = &card;
    } catch (const Error& error) {
      out << "not in use: " << error.what() << "\n";
    }
  }
  if (!cards.empty() && settings().defaults.placement == Placement::cpu) {
    out << "  no GPU is in use for host memory: FASTGEMM_DEVICE is cpu\n";
  }
  return cards;
}

void report_settings(std::ostream& out) {
  const Settings& current = settings();
  const CallOptions& defaults = current.defaults;
  const KernelFilter& filter = defaults.request.filter;
  std::string_view kernel;
  if (filter.family) kernel = kFamilyNames[static_cast<std::size_t>(*filter.family)];
  if (filter.kernel != nullptr) kernel = name_of(*filter.kernel);
  const auto unless_zero = [](std::size_t size) { return size != 0 ? std::to_string(size) : ""; };
  out << "settings\n"
      << "  FASTGEMM_DEVICE=" << kPlacementNames[static_cast<std::size_t>(defaults.placement)]
      << "\n  FASTGEMM_MATH=" << kMathNames[static_cast<std::size_t>(defaults.math)]
      << "\n  FASTGEMM_KERNEL=" << kernel
      << "\n  FASTGEMM_WORKSPACE=" << defaults.request.workspace_limit
      << "\n  FASTGEMM_DEVICE_MEMORY=" << unless_zero(current.staging.device_bytes)
      << "\n  FASTGEMM_PINNED_MEMORY=" << current.staging.pinned_bytes
      << "\n  FASTGEMM_THREADS=" << current.staging.threads
      << "\n  FASTGEMM_GPU=" << (current.gpu ? std::to_string(*current.gpu) : "")
      << "\n  FASTGEMM_COMPARE=" << current.compare << "\n  FASTGEMM_LOG=" << current.log
      << "\n  FASTGEMM_HOST_BLAS=" << current.host_blas << "\n";
}

void report_kernels(std::ostream& out, const std::vector<const DeviceInfo*>& cards) {
  out << "kernels\n";
  for (const KernelSpec& spec : kCatalog) {
    std::string ordinals;
    for (std::size_t ordinal = 0; ordinal < cards.size(); ++ordinal) {
      if (cards[ordinal] != nullptr && runs_on(spec, *cards[ordinal])) {
        ordinals += " " + std::to_string(ordinal);
      }
    }
    out << "  " << std::left << std::setw(30) << name_of(spec) << " "
        << (ordinals.empty() ? "no device here" : "runs on device" + ordinals) << "\n";
  }
}

}  // namespace

std::string make_report() {
  std::ostringstream out;
  out << "fastgemm " FASTGEMM_VERSION "\n";
  const std::vector<const DeviceInfo*> cards = report_devices(out);
  out << "host BLAS\n  " << native_binding().blas().description() << "\n";
  report_settings(out);
  report_kernels(out, cards);
  return out.str();
}

}  // namespace fastgemm
