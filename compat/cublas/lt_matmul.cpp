#include "cublas/lt_matmul.h"

#include "core/small_product.h"
#include "cublas/preferences.h"
#include "cublas/translate.h"
#include "cublas/workspaces.h"

namespace fastgemm::cublas {
namespace {

struct Layout {
  Descriptor descriptor;
  int type = -1;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t ld = 0;
  int order = kColumnOrder;
  int batch = 1;
  std::int64_t stride = 0;
};

// Each attribute costs a call into cuBLASLt, so they are read in the steps of an Offer.
class Translation {
 public:
  Translation(const Library& library, const LtMatmul& given, Offer& offer)
      : library_(library), given_(given), offer_(offer), call_(offer.call) {}

  Objection begin();
  Objection complete();
  Objection verify() const;

 private:
  template <class Value>
  void read(Function<Getter> get, Descriptor descriptor, int attribute, Value& value) {
    std::size_t written = 0;
    is_valid_ = is_valid_ && descriptor != nullptr &&
                library_.call(get, descriptor, attribute, static_cast<void*>(&value), sizeof value,
                              &written) == kSuccess;
  }
  template <class Value>
  Value read(MatmulAttribute attribute) {
    Value value{};
    read(kGetOfMatmul, given_.matmul, static_cast<int>(attribute), value);
    return value;
  }
  template <class Value>
  void read(const Layout& layout, LayoutAttribute attribute, Value& value) {
    read(kGetOfLayout, layout.descriptor, static_cast<int>(attribute), value);
  }
  void read_sizes(Layout& layout);
  void read_storage(Layout& layout);
  bool layouts_agree() const;
  Objection set_layouts();
  Objection set_epilogue();

  const Library& library_;
  const LtMatmul& given_;
  Offer& offer_;
  Call& call_;
  CallFusion fusion_;
  Layout a_{given_.a.layout};
  Layout b_{given_.b.layout};
  Layout c_{given_.c.layout};
  Layout d_{given_.d.layout};
  bool is_valid_ = true;
};

void Translation::read_sizes(Layout& layout) {
  read(layout, LayoutAttribute::type, layout.type);
  read(layout, LayoutAttribute::rows, layout.rows);
  read(layout, LayoutAttribute::cols, layout.cols);
  read(layout, LayoutAttribute::ld, layout.ld);
}

void Translation::read_storage(Layout& layout) {
  read(layout, LayoutAttribute::order, layout.order);
  read(layout, LayoutAttribute::batch, layout.batch);
  read(layout, LayoutAttribute::stride, layout.stride);
}

Objection Translation::begin() {
  for (Layout* layout : {&a_, &b_, &d_}) read_sizes(*layout);
  read(d_, LayoutAttribute::batch, d_.batch);
  call_.input = a_.type == b_.type ? type_of(a_.type) : kOtherType;
  call_.output = type_of(d_.type);
  call_.transa = transpose_of(read<int>(MatmulAttribute::transa));
  call_.transb = transpose_of(read<int>(MatmulAttribute::transb));
  call_.m = d_.rows;
  call_.n = d_.cols;
  call_.k = transposes(call_.transa) ? a_.rows : a_.cols;
  call_.batch = d_.batch;
  call_.lda = a_.ld;
  call_.ldb = b_.ld;
  call_.ldc = d_.ld;
  const int compute_type = read<int>(MatmulAttribute::compute_type);
  offer_.allows_tf32 = library_.environment().tf32.value_or(compute_type == kComputeTf32);
  if (!is_valid_) return kInvalid;
  const bool is_complex = call_.input == FASTGEMM_C32 || call_.input == FASTGEMM_C64;
  return scalar_type_of(call_, compute_type) < 0 || is_complex ? kOtherTypes : nullptr;
}

bool Translation::layouts_agree() const {
  const auto is = [&](const Layout& layout, bool transposed, std::int64_t rows, std::int64_t cols) {
    return layout.rows == (transposed ? cols : rows) && layout.cols == (transposed ? rows : cols) &&
           layout.batch == d_.batch;
  };
  return call_.transa != 0 && call_.transb != 0 &&
         is(a_, transposes(call_.transa), call_.m, call_.k) &&
         is(b_, transposes(call_.transb), call_.k, call_.n) && is(c_, false, call_.m, call_.n) &&
         c_.type == d_.type && c_.order == d_.order;
}

Objection Translation::set_layouts() {
  read_sizes(c_);
  for (Layout* layout : {&a_, &b_, &c_, &d_}) {
    read_storage(*layout);
    if (layout->order != kColumnOrder && layout->order != kRowOrder) return "a tiled layout";
  }
  if (!is_valid_ || !layouts_agree()) return kInvalid;
  // A matrix in the other order than D's is its own transpose in D's.
  const auto in_order_of_d = [&](const Layout& layout, int transpose) {
    return transposes(transpose) == (layout.order == d_.order) ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS;
  };
  call_.layout = d_.order == kRowOrder ? FASTGEMM_ROW_MAJOR : FASTGEMM_COL_MAJOR;
  call_.transa = in_order_of_d(a_, call_.transa);
  call_.transb = in_order_of_d(b_, call_.transb);
  call_.stride_a = a_.stride;
  call_.stride_b = b_.stride;
  call_.stride_c = d_.stride;
  fusion_.addend = given_.c.data;
  fusion_.ld_addend = c_.ld;
  fusion_.stride_addend = c_.stride;
  return nullptr;
}

Objection Translation::set_epilogue() {
  constexpr Objection kOtherEpilogue = "another epilogue";
  const auto epilogue = read<std::uint32_t>(MatmulAttribute::epilogue);
  if (epilogue == kPlainEpilogue) return nullptr;
  const std::uint32_t activation = epilogue & ~kBias;
  if (epilogue != kBias && activation != kRelu && activation != kGelu) return kOtherEpilogue;
  if (activation == kGelu && d_.type == kR64F) return kOtherEpilogue;
  if (d_.order != kColumnOrder) return kOtherEpilogue;  // which cuBLASLt refuses
  if (activation != 0) fusion_.activation = activation == kRelu ? FASTGEMM_RELU : FASTGEMM_GELU;
  if ((epilogue & kBias) == 0) return nullptr;

  fusion_.bias = read<const void*>(MatmulAttribute::bias);
  fusion_.stride_bias = read<std::int64_t>(MatmulAttribute::bias_stride);
  fusion_.bias_axis = FASTGEMM_BIAS_PER_ROW;
  const int type = read<int>(MatmulAttribute::bias_type);
  if (type != -1 && type != d_.type) return kOtherEpilogue;
  return fusion_.bias == nullptr ? kInvalid : nullptr;
}

Objection Translation::complete() {
  if (!library_.is_known_version(kLtGetProperty)) return kOtherVersion;
  if (read<int>(MatmulAttribute::sm_count_target) != 0) return kSmCountTarget;
  if (is_restricted(given_.algorithm)) return "a preference against split-k or tensor cores";
  // None at all is what a program passes that has not thought about it.
  if (given_.workspace_bytes != 0 && is_tiny_workspace(given_.workspace_bytes))
    return kTinyWorkspace;
  if (const Objection objection = set_layouts()) return objection;
  if (const Objection objection = set_epilogue()) return objection;

  const int scalar_type = read<int>(MatmulAttribute::scale_type);
  if (scalar_type != scalar_type_of(call_, read<int>(MatmulAttribute::compute_type)))
    return kOtherTypes;
  if (const Objection objection =
          set_scalars(call_, fusion_, given_.alpha, given_.beta, scalar_type,
                      read<int>(MatmulAttribute::pointer_mode))) {
    return objection;
  }
  const bool lacks_c = given_.c.data == nullptr && (call_.beta != 0 || fusion_.beta != nullptr);
  const bool lacks_workspace = given_.workspace == nullptr && given_.workspace_bytes != 0;
  if (!is_valid_ || given_.handle == nullptr || lacks_c || lacks_workspace) return kInvalid;
  call_.fusion = &fusion_;
  offer_.stream = given_.stream;
  // XLA counts the workspace among what a call writes.
  if (library_.route() == Route::looked_up_by_xla)
    offer_.own_workspace = {static_cast<std::byte*>(given_.workspace), given_.workspace_bytes};
  return nullptr;
}

Objection Translation::verify() const {
  const LtDefaults& defaults =
      library_.lt_defaults().get([&] { return std::make_unique<const LtDefaults>(library_); });
  bool is_plain = defaults.hold_for_matmul(given_.matmul);
  for (const Layout* layout : {&a_, &b_, &c_, &d_})
    is_plain = is_plain && defaults.hold_for_layout(layout->descriptor);
  if (!is_plain) return "an attribute that fastgemm lacks";
  if (given_.algorithm == nullptr) return nullptr;
  HeuristicResult result{};
  const Status status =
      library_.call(kCheckAlgorithm, given_.handle, given_.matmul, a_.descriptor, b_.descriptor,
                    c_.descriptor, d_.descriptor, given_.algorithm, &result);
  return status == kSuccess && result.workspace_bytes <= given_.workspace_bytes ? nullptr
                                                                                : kInvalid;
}

}  // namespace

bool is_small(const Library& library, const LtMatmul& matmul) {
  const auto read = [&]<class Value>(Descriptor layout, LayoutAttribute attribute, Value value) {
    std::size_t written = 0;
    library.call(kGetOfLayout, layout, static_cast<int>(attribute), static_cast<void*>(&value),
                 sizeof value, &written);
    return std::int64_t{value};
  };
  constexpr std::int64_t kUnknown = INT64_MAX;
  const Descriptor a = matmul.a.layout;
  const Descriptor d = matmul.d.layout;
  return a != nullptr && d != nullptr &&
         is_small_product(
             {read(a, LayoutAttribute::rows, kUnknown), read(a, LayoutAttribute::cols, kUnknown),
              read(d, LayoutAttribute::cols, kUnknown), read(d, LayoutAttribute::batch, INT32_MAX)},
             false);
}

Status run(const Library& library, const char* name, const LtMatmul& matmul,
           FunctionRef<Status> original) {
  Offer offer{.call = {.routine = name,
                       .a = matmul.a.data,
                       .b = matmul.b.data,
                       .c = const_cast<void*>(matmul.d.data)}};
  Translation translation(library, matmul, offer);
  const auto complete = [&] { return translation.complete(); };
  const auto verify = [&] { return translation.verify(); };
  offer.objection = translation.begin();
  offer.complete = complete;
  offer.verify = verify;
  return offer_or_pass_on(library, offer, original);
}

}  // namespace fastgemm::cublas
