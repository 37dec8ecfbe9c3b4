// How a plan is cut into parts changes no bit, and a triangle of C comes from any A and B. Users
// can ask for neither, so this reaches inside the library.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "core/unaligned.h"
#include "cuda/device.h"
#include "plan/scheme.h"
#include "schemes/f16x3/layout.h"
#include "support/checks.h"
#include "support/on_backend.h"
#include "support/row_kinds.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("parts");

const GpuProfile& profile() { return open_device(0).profile(); }

Plan plan_with(const KernelSpec& spec, const Problem& problem, int slices) {
  Plan plan =
      require_plan(problem, profile(), {.filter = KernelFilter::only(spec), .slices = slices});
  REQUIRE(plan.kernel == &spec);
  return plan;
}

void run_with_workspace(const Problem& problem, const Plan& plan) {
  Device& device = open_device(0);
  const DeviceScope scope(device);
  const auto workspace = backend().allocate(std::max<std::size_t>(plan.workspace_bytes, 1), false);
  device.run(problem, plan, workspace->data(), nullptr);
  device.synchronize(nullptr);
}

void run_in_parts(const Problem& problem, Plan plan, const Extent& size) {
  plan.part_size = {std::min(size.batch, problem.batch), std::min(size.m, problem.m),
                    std::min(size.n, problem.n)};
  plan.workspace_bytes = plan.scheme().workspace_bytes(problem, plan).value_or(0);
  plan.tuning = plan.scheme().estimate(problem, plan, profile()).tuning;
  run_with_workspace(problem, plan);
}

void check_parts(const Case& test, const std::vector<Extent>& sizes, const RouteFilter& wanted) {
  INFO(to_string(test));
  for (const Element input : {Element::f32, Element::bf16}) {
    std::optional<Product> product;
    for (const Route& route : backend().routes) {
      if (route.kernel == nullptr || route.input != input || !wanted(route)) continue;
      if (!product) product.emplace(test, input);
      Problem problem = describe(product->call());
      problem.math = route.math;
      Plan plan = plan_with(*route.kernel, problem, test.split_k);
      const auto result_in = [&](const Extent& size) {
        product->reset();
        run_in_parts(problem, plan, size);
        return product->judge(route.math).values;
      };
      const std::vector<float> whole = result_in(problem.size());
      for (const Extent& size : sizes) {
        INFO(route.name(), " in parts of ", size.batch, " x ", size.m, " x ", size.n);
        CHECK(std::ranges::equal(result_in(size), whole, have_same_bits));
      }
    }
  }
}

bool splits(const Route& route) { return count_pieces(route.kernel->format) > 1; }

TEST_CASE("parts change no bit in any kind of kernel, with any slices") {
  const bool is_slow = backend().speed == Speed::emulated;
  const Case test{.m = 150, .n = 141, .k = 130, .batch = 2, .alpha = -0.7F, .split_k = 2};
  check_parts(with_repeated_rows(test), {{1, 128, 128}}, is_slow ? one_of_each : any_route);
  // The slices of a smaller C could be added by more lanes.
  check_parts({.m = is_slow ? 140 : 700,
               .n = is_slow ? 40 : 700,
               .k = 1024,
               .data = Data::normal,
               .split_k = 16},
              {{1, 128, 128}}, [](const Route& route) {
                return route.kernel == &kCatalog[first_row_of(kCatalog, Family::simt, Format::f32)];
              });
}

TEST_CASE("parts of the right-hand sides change no bit of a product with a filled triangle") {
  constexpr std::int64_t kSide = 520;
  constexpr std::int64_t kSides = 300;
  std::mt19937 random(1);
  std::lognormal_distribution<float> wide_range(0, 5);
  std::vector<float> triangle(kSide * kSide);
  std::vector<float> sides(kSide * kSides);
  for (std::vector<float>* values : {&triangle, &sides})
    std::ranges::generate(*values, [&] { return wide_range(random); });
  const auto a = upload(triangle);
  for (const int side : {FASTGEMM_LEFT, FASTGEMM_RIGHT}) {
    const bool is_left = side == FASTGEMM_LEFT;
    const auto result_in = [&](bool has_parts) {
      const auto b = upload(sides);
      Call call{.signature = Signature::TRMM,
                .layout = FASTGEMM_ROW_MAJOR,
                .m = is_left ? kSide : kSides,
                .n = is_left ? kSides : kSide,
                .a = a->data(),
                .lda = kSide,
                .b = b->data(),
                .ldb = is_left ? kSides : kSide,
                .side = side,
                .uplo = FASTGEMM_LOWER,
                .diag = FASTGEMM_NON_UNIT};
      as_product(call);
      const Problem problem = describe(call);
      const Plan whole = require_plan(
          problem, profile(), {.filter = parse_kernel_filter("wgmma_f16x3_128x96x64").value()});
      const Plan plan = has_parts ? cut_to_fit(whole, problem, profile(), 0) : whole;
      CHECK((plan.workspace_bytes < whole.workspace_bytes) == has_parts);
      run_with_workspace(problem, plan);
      std::vector<float> result(sides.size());
      download(result, *b);
      return result;
    };
    CHECK(std::ranges::equal(result_in(true), result_in(false), have_same_bits));
  }
}

TEST_CASE("parts change no bit through the guard, the choice of format and the repair") {
  const bool is_slow = backend().speed == Speed::emulated;
  const auto wanted = [&](const Route& route) {
    return is_slow ? route.kernel->format == Format::f16x3 : splits(route);
  };
  const Case shape{.m = is_slow ? 270 : 1500,
                   .n = is_slow ? 150 : 1200,
                   .k = is_slow ? 200 : 1700,
                   .split_k = 1};
  const std::vector<Extent> sizes{{1, 128, 128}, {1, 256, shape.n}};
  int turn = 0;
  for (const std::int64_t alike : {0, 128, 768}) {
    Case test = with_repeated_rows(shape, alike).in_layout(turn += 3);
    test.beta = static_cast<float>(turn % 2);
    check_parts(test, sizes, wanted);
  }
  for (std::uint64_t seed = 1; seed <= (is_slow ? 3 : 8); ++seed) {
    Case test = shape.in_layout(turn++);
    test.data = Data::mixed;
    test.seed = seed;
    check_parts(test, sizes, wanted);
  }
}

TEST_CASE("a repair has the same bits whether or not blocks share its k") {
  // The whole product has too many tiles to share, and each part so few that it does.
  const bool is_slow = backend().speed == Speed::emulated;
  for (const auto& [usual, special] : {std::pair{RowKind::opposed, RowKind::opposed},
                                       {RowKind::opposed, RowKind::huge},
                                       {RowKind::opposed, RowKind::infinite},
                                       {RowKind::overflowing, RowKind::overflowing},
                                       {RowKind::overflowing, RowKind::spiky}}) {
    Case test{.m = is_slow ? 256 : 4096,
              .n = is_slow ? 24 : 1024,
              .k = is_slow ? 2100 : 4200,
              .row_major = true,
              .split_k = 1};
    test.values = [usual = usual, special = special, k = test.k](Place at) {
      const float value = value_of(usual, at.in_b, at.l + at.row % 7 * 2, k);
      if (at.row % 128 != 5) return value;
      return special == RowKind::huge ? value * 0x1p70F : value_of(special, at.in_b, at.l, k);
    };
    check_parts(test, {{1, 128, 128}}, [](const Route& route) {
      return route.kernel->format == Format::f16x3 && one_of_each(route);
    });
  }
}

// Small whole numbers, so that every kernel is exact. `scale(index, part)` multiplies each.
class Matrix {
 public:
  Matrix(Element type, std::int64_t count, std::uint64_t seed,
         const std::function<double(std::int64_t, int)>& scale = {})
      : bytes_(static_cast<std::size_t>(count * size_of(type))),
        block_(backend().allocate(bytes_.size(), true)) {
    const bench::Draws draws{seed};
    with_type(type, [&]<class T>(T /*type*/) {
      for (std::int64_t i = 0; i < count; ++i) {
        const auto part = [&](int which) {
          return draws.integer({false, which, i}, 1) * (scale ? scale(i, which) : 1);
        };
        const Scalar value(part(0), part(1));
        store_element(bytes_.data(), i, narrow<T>(value.as<SumOf<T>>()));
      }
    });
    reset();
  }

  void* data() const { return block_->data(); }
  void reset() const { block_->copy(data(), bytes_.data(), bytes_.size()); }
  std::vector<std::byte> read() const {
    std::vector<std::byte> bytes(bytes_.size());
    block_->copy(bytes.data(), data(), bytes.size());
    return bytes;
  }

 private:
  std::vector<std::byte> bytes_;
  std::unique_ptr<Block> block_;
};

void check_triangle(const Route& route, Element type, int turn, bool needs_repair = false) {
  const std::int64_t side = backend().speed == Speed::emulated ? 136 : 648;
  constexpr std::int64_t kDepth = 72;
  const std::int64_t batch = 1 + turn % 5 / 4;
  // Each term is then a small value times a large one. The repair leaves a few rows of zeros out.
  const auto scale = [&](std::int64_t row, std::int64_t l, int part) {
    if (!needs_repair) return 1.0;
    return row % 50 == 3 && part == 0 ? 0 : (l % 2 == 0 ? 1 : 0x1p-45);
  };
  const Matrix a(type, batch * side * kDepth, 1,
                 [&](std::int64_t i, int part) { return scale(i / kDepth % side, i, part); });
  const Matrix b(type, batch * side * kDepth, 2,
                 [&](std::int64_t i, int part) { return scale(i % side + 1, i / side + 1, part); });
  const Matrix c(type, batch * side * side, 3);
  Problem problem{.m = side,
                  .n = side,
                  .k = kDepth,
                  .batch = batch,
                  .math = route.math,
                  .beta = turn / 2 % 2,
                  .a = {a.data(), kDepth, side * kDepth, Major::k, type},
                  .b = {b.data(), side, side * kDepth, Major::mn, type},
                  .c = {c.data(), side, side * side, type}};
  const int slices = 1 + turn % 3 / 2;
  const std::vector<std::byte> old = c.read();
  run_in_parts(problem, plan_with(*route.kernel, problem, slices), problem.size());
  std::vector<std::byte> expected = c.read();

  problem.triangle = turn % 2 == 0 ? Triangle::lower : Triangle::upper;
  const auto bytes = static_cast<std::size_t>(size_of(type));
  for (std::int64_t i = 0; i < batch * side * side; ++i) {
    const std::size_t place = static_cast<std::size_t>(i) * bytes;
    if (!is_inside(problem.triangle, i / side % side, i % side))
      std::memcpy(&expected[place], &old[place], bytes);
  }
  for (const Extent& size : {problem.size(), Extent{1, 128, 128}}) {
    INFO(route.name(), " on ", std::string(name_of(type)), ", turn ", turn, ", parts of ", size.m);
    c.reset();
    run_in_parts(problem, plan_with(*route.kernel, problem, slices), size);
    CHECK(c.read() == expected);
  }
}

TEST_CASE("one triangle of C comes from any A and B, in every kernel and type") {
  const bool is_slow = backend().speed == Speed::emulated;
  int turn = 0;
  for (const std::vector<Route>* routes : {&backend().routes, &backend().wide_routes}) {
    for (const Route& route : *routes) {
      if (route.kernel == nullptr || (is_slow && !one_of_each(route))) continue;
      for (int i = 0; i < (is_slow ? 1 : 4); ++i) check_triangle(route, route.input, turn++);
      if (route.kernel->style != Style::tiled || !one_of_each(route)) continue;
      if (route.input == Element::f32) check_triangle(route, Element::c32, turn++);
      if (route.input == Element::f64) check_triangle(route, Element::c64, turn++);
    }
  }
}

TEST_CASE("the repair reaches all of a triangle of C") {
  for (const Route& route : backend().routes) {
    if (route.kernel == nullptr || route.kernel->format != Format::f16x3 || !one_of_each(route))
      continue;
    for (const int turn : {0, 1}) {
      for (const Element type : {Element::f32, Element::c32})
        check_triangle(route, type, turn, true);
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
