#include "diagnostics/usage/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/stopwatch.h"
#include "diagnostics/usage/reasons.h"

namespace fastgemm {
namespace {

using Text = std::string_view;

const Stopwatch since_start;  // of the command, or of the program that has loaded the library

struct Usage {
  void add(const Usage& other) {
    calls += other.calls;
    captured += other.captured;
    flops += other.flops;
    seconds += other.seconds;
  }

  std::uint64_t calls = 0;
  std::uint64_t captured = 0;
  double flops = 0;
  double seconds = 0;
};

// A row holds calls of like size, so its samples stand for all of them.
Usage usage_of(const Finding& found) {
  const double work = found.flops > 0 ? found.flops : static_cast<double>(found.calls);
  const double on_gpu =
      found.sampled_work > 0 ? found.sampled_seconds / found.sampled_work * work : 0;
  return {found.calls, found.captured, found.flops, std::max(found.seconds, on_gpu)};
}

// The longest first.
template <class Key>
std::vector<std::pair<Key, Usage>> in_order(const std::map<Key, Usage>& usages) {
  std::vector<std::pair<Key, Usage>> sorted(usages.begin(), usages.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) {
    return std::pair(each.second.seconds, each.second.calls);
  });
  return sorted;
}

std::string wrapped(Text text, Text indent) {
  constexpr std::size_t kWidth = 100;
  std::string lines;
  for (std::size_t room = kWidth; text.size() > room; room = kWidth - indent.size()) {
    const std::size_t end = text.rfind(' ', room);
    lines += fmt::format("{}\n{}", text.substr(0, end), indent);
    text.remove_prefix(end + 1);
  }
  return fmt::format("{}{}\n", lines, text);
}

using Label = std::tuple<Text, Text, std::string>;  // the type, the routine, and where and why

std::string table(const std::map<Label, Usage>& routines, const std::map<Text, Usage>& sides) {
  constexpr Text kPlace = "where, and why";
  std::size_t routine_width = Text("routine").size();
  std::size_t place_width = kPlace.size();
  for (const auto& [label, usage] : routines) {
    routine_width = std::max(routine_width, std::get<1>(label).size());
    place_width = std::max(place_width, std::get<2>(label).size());
  }
  const auto line = [&](Text type, Text routine, Text place, auto calls, Text gflop, Text ms) {
    return fmt::format("{:<5} {:<{}}  {:<{}} {:>9} {:>12} {:>12}\n", type, routine, routine_width,
                       place, place_width, calls, gflop, ms);
  };
  const auto row = [&](Text type, Text routine, Text place, const Usage& usage) {
    const auto if_known = [](double value) {
      return value > 0 ? fmt::format("{:.3f}", value) : "-";
    };
    return line(type, routine, place, usage.calls, if_known(1e-9 * usage.flops),
                if_known(1e3 * usage.seconds));
  };
  std::string text = line("type", "routine", kPlace, "calls", "GFLOP", "ms");
  for (const auto& [label, usage] : in_order(routines))
    text += row(std::get<0>(label), std::get<1>(label), std::get<2>(label), usage);
  for (const auto& [side, usage] : in_order(sides)) text += row("total", "", side, usage);
  return text;
}

std::string conclusions(const Usage& all, const Usage& served,
                        const std::map<Text, Usage>& causes) {
  const bool is_timed = all.seconds > 0;
  const auto percent = [&](const Usage& part) {
    return 100 * (is_timed ? part.seconds / all.seconds
                           : static_cast<double>(part.calls) / static_cast<double>(all.calls));
  };
  const double run = since_start.seconds();
  std::string text =
      is_timed ? fmt::format(
                     "fastgemm: these calls took {:.3f} s of a run of {:.3f} s. It served "
                     "{:.0f}% of their time.\n",
                     all.seconds, run, percent(served))
               : fmt::format("fastgemm: it served {:.0f}% of these calls.\n", percent(served));
  for (const auto& [cause, usage] : in_order(causes)) {
    if (percent(usage) >= 1)
      text += wrapped(fmt::format("  - {:.0f}% went to {}", percent(usage), cause), "    ");
  }
  if (all.captured != 0) {
    text +=
        fmt::format("  - Calls captured in CUDA graphs count once, however often those ran: {}.\n",
                    all.captured);
  } else if (is_timed && all.seconds < run / 2) {
    text += wrapped(
        "  - Most of the run went to other work, which no faster product can shorten: "
        "starting up, the program's own code, or other kernels on the GPU.",
        "    ");
  }
  return text;
}

}  // namespace

std::string usage_report(const std::vector<TallyRow>& rows) {
  if (rows.empty()) return "";
  std::map<Label, Usage> routines;
  std::map<Text, Usage> sides;
  std::map<Text, Usage> causes;
  Usage all;
  for (const auto& [key, finding] : rows) {
    const Usage usage = usage_of(finding);
    const Text side = key.is_others() ? "other" : key.side.data();
    const Text reason = key.kernel.data();
    const std::string place = fmt::format("{}{}{}", side, reason.empty() ? "" : ": ", reason);
    routines[{key.type.data(), key.routine.data(), place}].add(usage);
    sides[side].add(usage);
    if (!reason.empty()) causes[explain(side, reason, key.type.data())].add(usage);
    all.add(usage);
  }
  const std::string text = "fastgemm: summary\n" + table(routines, sides);
  return text + conclusions(all, sides[kServed], causes);
}

}  // namespace fastgemm
