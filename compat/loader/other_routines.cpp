#include "loader/other_routines.h"

#include "diagnostics/usage/call_meter.h"
#include "diagnostics/usage/reasons.h"
#include "host/blas_library.h"
#include "loader/entry_points.h"

namespace fastgemm {
namespace {

using Text = std::string_view;

// Each has at most as many arguments as AnyArguments holds.
constexpr auto kBlasStems = std::to_array<Text>(
    {"gemm", "gemv", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm"});
constexpr auto kLapackStems =
    std::to_array<Text>({"gesv",  "getrf", "getrs", "getri", "posv",  "potrf", "potrs", "potri",
                         "trtrs", "geqrf", "orgqr", "ungqr", "gels",  "gelsd", "gesdd", "gesvd",
                         "geev",  "gees",  "syev",  "syevd", "syevr", "heev",  "heevd", "heevr"});
constexpr auto kOfCudnn = std::to_array<Text>(
    {"cudnnBackendExecute", "cudnnConvolutionForward", "cudnnConvolutionBackwardData",
     "cudnnConvolutionBackwardFilter", "cudnnRNNForward"});

struct Kind {
  bool operator==(const Kind&) const = default;

  const char* side;
  const char* reason;
  const char* get_stream = nullptr;  // from the handle, which is a GPU routine's first argument
  const char* type = "";
};

bool strip_prefix(Text& name, Text prefix) {
  const bool has_it = name.starts_with(prefix);
  if (has_it) name.remove_prefix(prefix.size());
  return has_it;
}

// `name` is a type's letter and then a stem. NVIDIA's go on, as in DgemmStridedBatched.
std::optional<Kind> with_type(Kind kind, Text name, std::span<const Text> stems) {
  constexpr std::array kTypes{"f32", "f64", "c32", "c64", ""};
  const bool is_on_gpu = kind.get_stream != nullptr;
  const std::size_t type =
      name.empty() ? Text::npos : Text(is_on_gpu ? "SDCZX" : "sdcz").find(name[0]);
  if (type == Text::npos || std::ranges::none_of(stems, [&](Text stem) {
        return is_on_gpu ? name.substr(1).starts_with(stem) : name.substr(1) == stem;
      })) {
    return std::nullopt;
  }
  kind.type = kTypes[type];
  return kind;
}

std::optional<Kind> kind_of(Text name) {
  if (std::ranges::count(kOfCudnn, name) != 0) return Kind{"cuDNN", kInCudnn, "cudnnGetStream"};
  if (name.ends_with("bufferSize")) return std::nullopt;
  if (strip_prefix(name, "cusolverDn"))
    return with_type({"cuSOLVER", kInCusolver, "cusolverDnGetStream"}, name, kLapackStems);
  if (strip_prefix(name, "cublas")) {
    const Kind kind{"cuBLAS", kOtherRoutine, "cublasGetStream_v2"};
    // The others, as cublasDgemm, are of the first cuBLAS, which had no handles.
    if (name.find("_v2") == Text::npos && name.find("Batched") == Text::npos) return std::nullopt;
    const std::optional<Kind> of_blas = with_type(kind, name, kBlasStems);
    return of_blas ? of_blas : with_type(kind, name, kLapackStems);
  }
  strip_prefix(name, "scipy_");
  if (!strip_prefix(name, "cblas_") && !name.ends_with('_')) return std::nullopt;
  name = name.substr(0, name.find_last_not_of("_64") + 1);
  const std::optional<Kind> of_blas = with_type({"CPU", kOtherRoutine}, name, kBlasStems);
  return of_blas ? of_blas : with_type({"CPU", kInLapack}, name, kLapackStems);
}

struct Counter {
  bool operator==(const Counter&) const = default;

  // The program's xerbla_ may throw or jump out of the routine, so nothing here needs cleaning up.
  [[gnu::noinline]] AnyArguments::Word operator()(const AnyArguments& arguments) const {
    const auto stream_of_handle = [&] {
      Stream stream = nullptr;
      const bool has_one = get_stream(arguments.words[0], &stream) == 0;
      return has_one ? std::optional(stream) : std::nullopt;
    };
    CallMeter meter;
    if (get_stream != nullptr) meter.queues_on(stream_of_handle);
    meter.start(name.data(), kind.type);
    const AnyArguments::Word result = arguments.call(function);
    meter.ran(kind.side, kind.reason);
    meter.stop();
    return result;
  }

  void* function;
  std::array<char, 40> name;  // a copy, since the module may be unloaded
  Kind kind;
  int (*get_stream)(AnyArguments::Word handle, Stream* stream);
};

// Null unless there is just one, which spares working out which the loader will choose.
void* only_definition_of(const char* name) {
  void* found = nullptr;
  const auto second = Image::first([&](const Image& each) {
    void* const address = each.address_of(name);
    return address != nullptr && std::exchange(found, address) != nullptr;
  });
  return second ? nullptr : found;
}

}  // namespace

void* counter_for(const Image& module, const Slot& slot, Counted counted) {
  const std::optional<Kind> kind = kind_of(slot.name);
  if (!kind || (counted == Counted::on_gpu && kind->get_stream == nullptr)) return nullptr;
  void* const function = module.is_unbound(slot) ? only_definition_of(slot.name) : slot.value();
  const std::optional<Image> library = Image::holding(function);
  if (!library || library->is_fastgemm() || function != library->address_of(slot.name) ||
      ELF64_ST_TYPE(library->definition(slot.name)->st_info) != STT_FUNC) {
    return nullptr;
  }
  if (*library == module) return nullptr;  // part of a call that the program has made
  Counter counter{function, {}, *kind, nullptr};
  if (kind->get_stream != nullptr) {
    counter.get_stream =
        reinterpret_cast<decltype(counter.get_stream)>(library->address_of(kind->get_stream));
    if (counter.get_stream == nullptr) return nullptr;
  } else if (!is_a_blas(*library) && library->definition("dgetrf_") == nullptr) {
    return nullptr;  // a function of the program's own, which may take and return anything
  }
  Text(slot.name).copy(counter.name.data(), counter.name.size() - 1);
  return EntryPoints<Counter, 768>::address_for(counter);
}

}  // namespace fastgemm
