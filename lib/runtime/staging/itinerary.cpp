#include "runtime/staging/itinerary.h"

#include <algorithm>

namespace fastgemm {
namespace {

// Less than this is not worth a copy of its own, or the waking of a thread.
constexpr std::size_t kSmallestChunk = std::size_t{256} << 10;
// The driver takes copies one at a time, so few large ones are best; but the last must end
// together.
constexpr std::size_t kChunksPerLane = 2;

std::size_t chunk_bytes_for(const Problem& problem, const Station& station) {
  const std::int64_t elements =
      problem.batch * ((problem.m + problem.n) * problem.k + problem.m * problem.n);
  const std::size_t share = static_cast<std::size_t>(elements * size_of(problem.input)) /
                            (kChunksPerLane * static_cast<std::size_t>(station.most_lanes()));
  return std::min(std::max(share, kSmallestChunk), station.buffer_bytes());
}

template <class Matrix>
Panel panel_of(const Matrix& home, const Matrix& card, std::int64_t copies, Footprint footprint,
               Element type) {
  const auto bytes = [](const void* data) {
    return static_cast<std::byte*>(const_cast<void*>(data));
  };
  return {{copies, footprint.lines, footprint.length},
          size_of(type),
          bytes(home.data),
          home.ld,
          home.batch_stride,
          bytes(card.data),
          card.ld};
}

class Builder {
 public:
  Builder(const Job& job, OnHost on_host, const Schedule& schedule, const Station& station)
      : job_(job), on_host_(on_host), schedule_(schedule), station_(station) {}

  void add_uploads(std::size_t index) {
    const Step& step = schedule_.steps[index];
    const Problem home = job_.problem.part(step.first, schedule_.block);
    const Problem card = on_card(job_, schedule_, step, station_.arena());
    const auto add_input = [&](Operand Problem::*operand, std::int64_t rows) {
      const Panel panel = panel_of(home.*operand, card.*operand, home.copies_of(home.*operand),
                                   footprint_of((home.*operand).major, rows, home.k), home.input);
      add(panel, true, index, panel.suits_direct_copy(station_.device()));
    };
    if (step.a.upload) add_input(&Problem::a, home.m);
    if (step.b.upload) add_input(&Problem::b, home.n);
    if (step.c.upload) {
      const Panel c = result_of(step);
      add(c, true, index, !on_host_.c || c.suits_direct_copy(station_.device()));
    }
    if (!step.a.upload && !step.b.upload && !step.c.upload) add_placeholder(true, index);
  }

  void add_downloads(std::size_t index) {
    if (schedule_.ldc == 0) return add_placeholder(false, index);
    const Panel c = result_of(schedule_.steps[index]);
    // A direct copy that fails leaves C part old and part new, which only beta = 0 can mend.
    add(c, false, index,
        !on_host_.c || (job_.problem.beta == 0 && c.suits_direct_copy(station_.device())));
  }

  Itinerary finish() {
    const auto most = static_cast<std::size_t>(station_.most_lanes());
    result_.lanes =
        static_cast<int>(std::clamp<std::size_t>(buffered_bytes_ / (2 * chunk_bytes_), 1, most));
    return std::move(result_);
  }

 private:
  Panel result_of(const Step& step) const {
    const Problem home = job_.problem.part(step.first, schedule_.block);
    Panel panel = panel_of(home.c, on_card(job_, schedule_, step, station_.arena()).c, home.batch,
                           {home.m, home.n}, home.c.type);
    if (step.first.m == step.first.n) panel.triangle = job_.triangle;
    return panel;
  }

  void add_placeholder(bool upload, std::size_t step) {
    result_.tasks.push_back({upload, Route::none, step, 0, {}});
  }

  void add(const Panel& panel, bool upload, std::size_t step, bool direct) {
    const std::size_t index = result_.panels.size();
    const Extent& whole = panel.size;
    result_.panels.push_back(panel);
    if (direct) return result_.tasks.push_back({upload, Route::direct, step, index, {{}, whole}});

    const Extent most = panel.chunk_size(chunk_bytes_);
    buffered_bytes_ += panel.bytes_of({{}, whole});
    for (std::int64_t batch = 0; batch < whole.batch; batch += most.batch) {
      for (std::int64_t m = 0; m < whole.m; m += most.m) {
        for (std::int64_t n = 0; n < whole.n; n += most.n) {
          const Extent size{std::min(most.batch, whole.batch - batch),
                            std::min(most.m, whole.m - m), std::min(most.n, whole.n - n)};
          result_.tasks.push_back({upload, Route::buffered, step, index, {{batch, m, n}, size}});
        }
      }
    }
  }

  const Job& job_;
  OnHost on_host_;
  const Schedule& schedule_;
  const Station& station_;
  std::size_t chunk_bytes_ = chunk_bytes_for(job_.problem, station_);
  Itinerary result_;
  std::size_t buffered_bytes_ = 0;
};

}  // namespace

Itinerary make_itinerary(const Job& job, OnHost on_host, const Schedule& schedule,
                         const Station& station) {
  Builder builder(job, on_host, schedule, station);
  builder.add_uploads(0);
  for (std::size_t step = 0; step < schedule.steps.size(); ++step) {
    if (step + 1 < schedule.steps.size()) builder.add_uploads(step + 1);
    builder.add_downloads(step);
  }
  return builder.finish();
}

}  // namespace fastgemm
