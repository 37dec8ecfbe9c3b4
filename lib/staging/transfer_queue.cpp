#include "staging/transfer_queue.h"

#include <algorithm>
#include <span>

#include "routines/lowering.h"

namespace fastgemm {
namespace {

// Less than this is not worth a copy of its own, or the waking of a thread.
constexpr std::size_t kSmallestChunk = std::size_t{256} << 10;
// The driver takes copies one at a time, so few large ones are best; but the last must end
// together.
constexpr std::size_t kChunksPerThread = 2;

std::size_t chunk_bytes_for(const Problem& problem, const StagingBuffers& buffers, int threads) {
  const std::int64_t elements =
      problem.batch * ((problem.m + problem.n) * problem.k + problem.m * problem.n);
  const std::size_t share = static_cast<std::size_t>(elements * size_of(problem.a.type)) /
                            (kChunksPerThread * static_cast<std::size_t>(threads));
  return std::min(std::max(share, kSmallestChunk), buffers.buffer_bytes());
}

template <class Matrix>
Submatrix submatrix_of(const Matrix& user, const Matrix& gpu, std::int64_t copies,
                       Footprint footprint, Element type) {
  const auto bytes = [](const void* data) {
    return static_cast<std::byte*>(const_cast<void*>(data));
  };
  return {{copies, footprint.lines, footprint.length},
          size_of(type),
          bytes(user.data),
          user.ld,
          user.batch_stride,
          bytes(gpu.data),
          gpu.ld};
}

class Builder {
 public:
  Builder(const Problem& problem, const Schedule& schedule, const StagingBuffers& buffers,
          int threads)
      : problem_(problem), schedule_(schedule), buffers_(buffers), threads_(threads) {}

  void add_uploads(std::size_t index) {
    const Step& step = schedule_.steps[index];
    const Problem user = part_of(problem_, schedule_, step);
    const Problem gpu = on_gpu(problem_, schedule_, step, buffers_.arena());
    const auto add_input = [&](Operand Problem::*operand, std::int64_t rows) {
      Submatrix matrix =
          submatrix_of(user.*operand, gpu.*operand, user.copies_of(user.*operand),
                       footprint_of((user.*operand).major, rows, user.k), user.a.type);
      if (user.structure.has_square() && &(user.*operand) == &user.square()) {
        const Triangle stored = user.structure.stored;
        matrix.triangle = user.square().major == Major::k ? stored : flipped(stored);
      }
      add(matrix, true, index, matrix.suits_direct_copy(buffers_.device()));
    };
    if (step.a.upload) add_input(&Problem::a, user.m);
    if (step.b.upload) add_input(&Problem::b, user.n);
    if (step.c.upload) {
      const Submatrix c = result_of(step);
      add(c, true, index, c.suits_direct_copy(buffers_.device()));
    }
    if (!step.a.upload && !step.b.upload && !step.c.upload) add_placeholder(true, index);
  }

  void add_downloads(std::size_t index) {
    if (schedule_.ldc == 0 || !schedule_.steps[index].ends_block)
      return add_placeholder(false, index);
    const Submatrix c = result_of(schedule_.steps[index]);
    const std::size_t first = result_.transfers.size();
    // A direct copy that fails leaves C part old and part new, which only an unread C can bear.
    add(c, false, index, !problem_.reads_c() && c.suits_direct_copy(buffers_.device()));
    const auto added = std::span(result_.transfers).subspan(first);
    if (runs_backwards(problem_)) std::ranges::reverse(added);
    for (Transfer& transfer : added) transfer.place = downloads_++;
  }

  TransferQueue finish() {
    const auto most = static_cast<std::size_t>(threads_);
    result_.threads =
        static_cast<int>(std::clamp<std::size_t>(buffered_bytes_ / (2 * chunk_bytes_), 1, most));
    return std::move(result_);
  }

 private:
  Submatrix result_of(const Step& step) const {
    const Problem user = part_of(problem_, schedule_, step);
    Submatrix matrix = submatrix_of(user.c, on_gpu(problem_, schedule_, step, buffers_.arena()).c,
                                    user.batch, {user.m, user.n}, user.c.type);
    matrix.triangle = user.triangle;
    return matrix;
  }

  void add_placeholder(bool upload, std::size_t step) {
    result_.transfers.push_back({upload, Route::none, step, 0, {}});
  }

  void add(const Submatrix& matrix, bool upload, std::size_t step, bool direct) {
    const std::size_t index = result_.matrices.size();
    const Extent& whole = matrix.size;
    result_.matrices.push_back(matrix);
    if (direct)
      return result_.transfers.push_back({upload, Route::direct, step, index, {{}, whole}});

    const Extent most = matrix.chunk_size(chunk_bytes_);
    buffered_bytes_ += matrix.bytes_of({{}, whole});
    for (std::int64_t batch = 0; batch < whole.batch; batch += most.batch) {
      for (std::int64_t m = 0; m < whole.m; m += most.m) {
        for (std::int64_t n = 0; n < whole.n; n += most.n) {
          const Extent size{std::min(most.batch, whole.batch - batch),
                            std::min(most.m, whole.m - m), std::min(most.n, whole.n - n)};
          result_.transfers.push_back(
              {upload, Route::buffered, step, index, {{batch, m, n}, size}});
        }
      }
    }
  }

  const Problem& problem_;
  const Schedule& schedule_;
  const StagingBuffers& buffers_;
  int threads_;
  std::size_t chunk_bytes_ = chunk_bytes_for(problem_, buffers_, threads_);
  std::size_t downloads_ = 0;
  TransferQueue result_;
  std::size_t buffered_bytes_ = 0;
};

}  // namespace

TransferQueue make_transfer_queue(const Problem& problem, const Schedule& schedule,
                                  const StagingBuffers& buffers, int most_threads) {
  Builder builder(problem, schedule, buffers, std::min(most_threads, buffers.most_threads()));
  builder.add_uploads(0);
  for (std::size_t step = 0; step < schedule.steps.size(); ++step) {
    if (step + 1 < schedule.steps.size()) builder.add_uploads(step + 1);
    builder.add_downloads(step);
  }
  return builder.finish();
}

}  // namespace fastgemm
