#include "python/array_product.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "core/error.h"

namespace fastgemm::python {
namespace {

using dlpack::Tensor;

std::span<const std::int64_t> shape_of(const Tensor& x) {
  return {x.shape, static_cast<std::size_t>(x.dimensions)};
}

std::string spell(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + ")";
}

Element type_of(const Tensor& x, const char* name) {
  for (const Element type : kElements) {
    const dlpack::TypeCode real = type == Element::bf16 ? dlpack::kBFloat : dlpack::kFloat;
    if (x.code == (is_complex(type) ? dlpack::kComplex : real) && x.bits == 8 * size_of(type) &&
        x.lanes == 1)
      return type;
  }
  throw Error(
      FASTGEMM_NOT_SUPPORTED,
      fmt::format("{} must hold float16, bfloat16, float32, float64, complex64 or complex128",
                  name));
}

std::string device_of(const Tensor& x, const char* name) {
  if (x.device_type == dlpack::kCpu || x.device_type == dlpack::kPinned) return "the CPU";
  if (x.device_type == dlpack::kCuda || x.device_type == dlpack::kManaged)
    return fmt::format("cuda:{}", x.device);
  throw ArgumentError(
      fmt::format("{} is on a device that is neither the CPU nor a CUDA GPU", name));
}

void check_alike(const Tensor& a, const Tensor& other, const char* name) {
  if (type_of(a, "a") != type_of(other, name)) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                fmt::format("a holds {}, but {} holds {}", name_of(type_of(a, "a")), name,
                            name_of(type_of(other, name))));
  }
  if (device_of(a, "a") != device_of(other, name)) {
    throw ArgumentError(fmt::format("a is on {}, but {} is on {}", device_of(a, "a"), name,
                                    device_of(other, name)));
  }
}

// CuPy divides a negative stride in bytes as if it were unsigned. Multiplying wraps it back.
std::int64_t stride_of(const Tensor& x, std::size_t axis) {
  const int bytes = size_of(type_of(x, "an array"));
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(x.strides[axis]) * bytes) / bytes;
}

// A vector has only one of the two last axes.
Array array_of(const Tensor& x, bool has_rows, bool has_cols) {
  Array array{static_cast<std::byte*>(x.data) + x.byte_offset,
              std::vector<Axis>(shape_of(x).size())};
  std::int64_t dense = 1;
  for (std::size_t i = array.batch.size(); i-- > 0;) {
    const std::int64_t stride = x.strides != nullptr ? stride_of(x, i) : dense;
    array.batch[i] = {x.shape[i], x.shape[i] > 1 ? stride : 0};
    dense *= x.shape[i];
  }
  for (const auto& [axis, exists] : {std::pair{&array.cols, has_cols}, {&array.rows, has_rows}}) {
    if (!exists) continue;
    *axis = array.batch.back();
    array.batch.pop_back();
  }
  return array;
}

struct Storage {
  bool by_rows;
  std::int64_t ld;
};

bool is_empty(const Array& x) {
  return x.rows.size == 0 || x.cols.size == 0 || std::ranges::count(x.batch, 0, &Axis::size) != 0;
}

std::optional<Storage> storage_of(const Array& x) {
  if (is_empty(x)) return Storage{true, std::max<std::int64_t>(x.cols.size, 1)};
  if (std::ranges::any_of(x.batch, [](Axis axis) { return axis.stride < 0; })) return std::nullopt;
  for (const bool by_rows : {true, false}) {
    const Axis along = by_rows ? x.cols : x.rows;
    const Axis across = by_rows ? x.rows : x.cols;
    const std::int64_t ld = across.size == 1 ? along.size : across.stride;
    if ((along.size == 1 || along.stride == 1) && ld >= along.size) return Storage{by_rows, ld};
  }
  return std::nullopt;
}

// From its first element to its last, for an array with no negative stride.
std::int64_t span_of(const Array& x) {
  std::int64_t last = (x.rows.size - 1) * x.rows.stride + (x.cols.size - 1) * x.cols.stride;
  for (const Axis& axis : x.batch) last += (axis.size - 1) * axis.stride;
  return last + 1;
}

// Whether each axis of the batch steps over all that the later ones cover.
bool has_matrices_apart(const Array& x) {
  Array inner{x.data, {}, x.rows, x.cols};
  return std::all_of(x.batch.rbegin(), x.batch.rend(), [&](Axis axis) {
    const bool is_apart = axis.size == 1 || axis.stride >= span_of(inner);
    inner.batch.push_back(axis);
    return is_apart;
  });
}

struct Loop {
  std::int64_t count = 1;
  std::int64_t a = 0;  // strides
  std::int64_t b = 0;
  std::int64_t c = 0;
};

// The batch's axes, with each run that one stride can follow merged.
std::vector<Loop> loops_over(const Array& a, const Array& b, const Array& c) {
  std::vector<Loop> loops{Loop{}};
  for (std::size_t i = 0; i < c.batch.size(); ++i) {
    const Loop next{c.batch[i].size, a.batch[i].stride, b.batch[i].stride, c.batch[i].stride};
    if (next.count == 1) continue;
    Loop& last = loops.back();
    if (last.count == 1 || (last.a == next.count * next.a && last.b == next.count * next.b &&
                            last.c == next.count * next.c)) {
      last = {last.count * next.count, next.a, next.b, next.c};
    } else {
      loops.push_back(next);
    }
  }
  return loops;
}

}  // namespace

ArrayProduct::ArrayProduct(const Tensor& a, const Tensor& b)
    : first_(a), type_(type_of(a, "a")), has_rows_(a.dimensions > 1), has_cols_(b.dimensions > 1) {
  check_alike(a, b, "b");
  const auto refuse = [&](const char* why) {
    throw ArgumentError(fmt::format("shapes {} and {} do not fit: {}", spell(shape_of(a)),
                                    spell(shape_of(b)), why));
  };
  if (a.dimensions == 0 || b.dimensions == 0) refuse("a scalar is no matrix");
  a_ = array_of(a, has_rows_, true);
  b_ = array_of(b, true, has_cols_);
  if (a_.cols.size != b_.rows.size) refuse("a's columns must be as many as b's rows");
  const std::size_t axes = std::max(a_.batch.size(), b_.batch.size());
  for (Array* x : {&a_, &b_}) x->batch.insert(x->batch.begin(), axes - x->batch.size(), Axis{});
  for (std::size_t i = 0; i < axes; ++i) {
    const std::int64_t of_a = a_.batch[i].size;
    const std::int64_t of_b = b_.batch[i].size;
    if (of_a != of_b && of_a != 1 && of_b != 1) refuse("their batches cannot be broadcast");
    shape_.push_back(of_a == 1 ? of_b : of_a);
  }
  if (has_rows_) shape_.push_back(a_.rows.size);
  if (has_cols_) shape_.push_back(b_.cols.size);
}

bool ArrayProduct::can_read_a() const { return storage_of(a_).has_value(); }
bool ArrayProduct::can_read_b() const { return storage_of(b_).has_value(); }

Array ArrayProduct::result_in(const Tensor& out) const {
  check_alike(first_, out, "out");
  if (!std::ranges::equal(shape_of(out), shape_)) {
    throw ArgumentError(fmt::format("out has the shape {}, but the result has {}",
                                    spell(shape_of(out)), spell(shape_)));
  }
  return array_of(out, has_rows_, has_cols_);
}

bool ArrayProduct::can_write(const Tensor& out) const {
  const Array c = result_in(out);
  const auto overlaps = [&](const Array& x) {
    const std::less before;
    return storage_of(x) && !is_empty(x) && before(x.data, c.data + span_of(c) * size_of(type_)) &&
           before(c.data, x.data + span_of(x) * size_of(type_));
  };
  return is_empty(c) || (storage_of(c) && has_matrices_apart(c) && !overlaps(a_) && !overlaps(b_));
}

std::vector<Call> ArrayProduct::calls(const Tensor& out) const {
  const Array c = result_in(out);
  if (is_empty(c)) return {};
  const std::optional<Storage> of_a = storage_of(a_);
  const std::optional<Storage> of_b = storage_of(b_);
  const std::optional<Storage> of_c = storage_of(c);
  if (!of_a || !of_b || !of_c) throw ArgumentError("an array has strides that no GEMM can follow");
  const auto op = [&](Storage of) {
    return of.by_rows == of_c->by_rows ? FASTGEMM_NO_TRANS : FASTGEMM_TRANS;
  };

  std::vector<Loop> loops = loops_over(a_, b_, c);
  const auto longest = std::ranges::max_element(loops, {}, &Loop::count);
  const Loop batch = *longest;
  loops.erase(longest);
  // Matrices that lie one under the other and share their B are one tall matrix.
  const bool is_tall = of_a->by_rows && of_c->by_rows && batch.b == 0 &&
                       batch.a == c.rows.size * of_a->ld && batch.c == c.rows.size * of_c->ld;
  std::vector<Call> calls{{.routine = "matmul",
                           .input = static_cast<fastgemm_type>(type_),
                           .output = static_cast<fastgemm_type>(type_),
                           .layout = of_c->by_rows ? FASTGEMM_ROW_MAJOR : FASTGEMM_COL_MAJOR,
                           .transa = op(*of_a),
                           .transb = op(*of_b),
                           .m = c.rows.size * (is_tall ? batch.count : 1),
                           .n = c.cols.size,
                           .k = a_.cols.size,
                           .a = a_.data,
                           .lda = of_a->ld,
                           .b = b_.data,
                           .ldb = of_b->ld,
                           .c = c.data,
                           .ldc = of_c->ld,
                           .stride_a = batch.a,
                           .stride_b = batch.b,
                           .stride_c = batch.c,
                           .batch = is_tall ? 1 : batch.count}};
  for (const Loop& loop : loops) {
    const std::size_t first_step = calls.size();
    for (std::size_t i = 0; i < first_step * static_cast<std::size_t>(loop.count - 1); ++i) {
      Call next = calls[i];
      next.a = static_cast<const std::byte*>(next.a) + loop.a * size_of(type_);
      next.b = static_cast<const std::byte*>(next.b) + loop.b * size_of(type_);
      next.c = static_cast<std::byte*>(next.c) + loop.c * size_of(type_);
      calls.push_back(next);
    }
  }
  return calls;
}

}  // namespace fastgemm::python
