#include "residues/trial.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "residues/gpu.h"
#include "schemes/residues/cut.h"

namespace fastgemm::testing {
namespace {

template <class T>
std::shared_ptr<std::byte> upload(const std::vector<T>& values) {
  const std::shared_ptr<std::byte> memory = allocate_on_gpu(values.size() * sizeof(T));
  copy_bytes(memory.get(), static_cast<const void*>(values.data()), values.size() * sizeof(T));
  return memory;
}

// A batch of matrices on the GPU.
class Stored {
 public:
  Stored(Matrix matrix, int copies, const Storage& storage, bool is_complex, bool has_pointers)
      : matrix_(std::move(matrix)),
        rows_(matrix_.rows / copies),
        misalignment_(storage.misalignment) {
    const Footprint footprint = footprint_of(storage.major, rows_, matrix_.cols);
    const std::int64_t ld = footprint.length + storage.padding;
    layout_ = {.ld = ld,
               .batch_stride = copies == 1 ? 0 : footprint.lines * ld + storage.padding,
               .major = storage.major,
               .type = is_complex ? Element::c64 : Element::f64,
               .conjugate = storage.conjugate};
    image_.assign(index_of((copies - 1) * rows_, 0) + footprint.lines * ld * parts(), NAN);
    for_each_value([&](Number& value, double* stored) {
      stored[0] = value.real();
      if (is_complex) stored[1] = storage.conjugate ? -value.imag() : value.imag();
    });
    memory_ = upload(image_);
    std::vector<const void*> starts;
    for (int copy = 0; has_pointers && copy < copies; ++copy)
      starts.push_back(memory_.get() + index_of(copy * rows_, 0) * sizeof(double));
    if (has_pointers) pointers_ = upload(starts);
  }

  Operand operand() const {
    Operand operand = layout_;
    operand.has_pointers = pointers_ != nullptr;
    operand.data = pointers_ ? pointers_.get() : memory_.get() + misalignment_ * sizeof(double);
    if (pointers_) operand.batch_stride = 0;
    return operand;
  }

  Output output() const {
    const Operand as = operand();
    return {const_cast<void*>(as.data), as.ld, as.batch_stride, as.type, as.has_pointers};
  }

  Matrix download() {
    copy_bytes(image_.data(), memory_.get(), image_.size() * sizeof(double));
    for_each_value([&](Number& value, double* stored) {
      value = {stored[0], parts() == 2 ? stored[1] : 0};
      std::fill_n(stored, parts(), NAN);
    });
    CHECK_MESSAGE(std::ranges::all_of(image_, [](double gap) { return std::isnan(gap); }),
                  "a gap in C was written");
    return matrix_;
  }

 private:
  int parts() const { return count_parts(layout_.type); }

  std::size_t index_of(int row, int col) const {
    return misalignment_ + parts() * layout_.offset(row / rows_, row % rows_, col);
  }

  template <class Body>
  void for_each_value(Body body) {
    for (int row = 0; row < matrix_.rows; ++row) {
      for (int col = 0; col < matrix_.cols; ++col)
        body(matrix_(row, col), &image_[index_of(row, col)]);
    }
  }

  Matrix matrix_;
  int rows_;
  int misalignment_;
  Operand layout_;
  std::vector<double> image_;
  std::shared_ptr<std::byte> memory_;
  std::shared_ptr<std::byte> pointers_;
};

void run_in_workspace(const Problem& problem, const Trial& trial) {
  constexpr std::size_t kGuardBytes = 4096;
  const DeviceInfo& device = the_gpu().info;
  const auto limit =
      trial.workspace == 0
          ? SIZE_MAX
          : static_cast<std::size_t>(
                trial.workspace *
                workspace_of(problem, schemes::residues::finest_cut(problem)).value());
  const schemes::residues::Cut cut = schemes::residues::cut_to_fit(problem, limit).value();
  const std::size_t bytes = schemes::residues::lay_out(problem, cut, nullptr).bytes;
  REQUIRE(bytes <= limit);
  const std::shared_ptr<std::byte> workspace = allocate_on_gpu(bytes + kGuardBytes);
  schemes::residues::run_passes(problem, trial.settings, cut, workspace.get(),
                                {nullptr, &device, 1});
  std::vector<std::uint8_t> beyond(kGuardBytes);
  copy_bytes(beyond.data(), workspace.get() + bytes, kGuardBytes);
  CHECK(std::ranges::count(beyond, 0xff) == kGuardBytes);
}

}  // namespace

Matrix Trial::run() const {
  const Matrix unset = make_matrix(batch * m(), n(), is_complex, [] { return double{NAN}; });
  const Matrix& old = old_c.rows == 0 ? unset : old_c;
  const Stored stored_a(a, batch, of_a, is_complex, has_pointers);
  const Stored stored_b(b, shares_b ? 1 : batch, of_b, is_complex, has_pointers && !shares_b);
  Stored stored_c(has_addend ? unset : old, batch, of_c, is_complex, has_pointers);
  const Stored addend(has_addend ? old : Matrix(batch, 1), batch, {.padding = 3}, is_complex,
                      false);
  const Stored stored_bias(bias.rows == 0 ? Matrix(1, 1) : bias, 1, {}, is_complex, false);
  const auto scalars = upload(std::vector{alpha, beta});

  Problem problem{.m = m(),
                  .n = n(),
                  .k = a.cols,
                  .batch = batch,
                  .alpha = has_scalars_on_gpu ? 1 : alpha,
                  .beta = has_scalars_on_gpu ? 1 : beta,
                  .a = stored_a.operand(),
                  .b = stored_b.operand(),
                  .c = stored_c.output(),
                  .triangle = triangle,
                  .fusion = {.activation = activation}};
  if (shares_memory) {
    problem.b = problem.a;
    problem.b.conjugate = of_b.conjugate;
  }
  if (has_addend) problem.fusion.addend = addend.output();
  if (bias.rows != 0)
    problem.fusion.bias = {.data = stored_bias.operand().data, .type = problem.c.type};
  if (has_scalars_on_gpu) {
    problem.fusion.alpha = scalars.get();
    problem.fusion.beta = scalars.get() + sizeof(Scalar);
  }
  run_in_workspace(problem, *this);
  return stored_c.download();
}

void for_each_route(const std::function<void(Trial)>& body, bool needs_each) {
  for (const bool is_complex : {false, true}) {
    for (const bool uses_wgmma : {false, true}) {
      if (uses_wgmma && !the_gpu().has_wgmma) continue;
      if (the_gpu().is_emulated && the_gpu().has_wgmma && !needs_each && uses_wgmma != is_complex)
        continue;
      CAPTURE(is_complex);
      CAPTURE(uses_wgmma);
      body({.is_complex = is_complex, .settings = {.uses_wgmma = uses_wgmma}});
    }
  }
}

}  // namespace fastgemm::testing
