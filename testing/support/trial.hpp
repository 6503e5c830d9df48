// One case of a numerical test. Seeded choices of tier, memory, layout and padding take the place of a
// cross product, and are printed when the case fails.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "tegula/tegula.hpp"
#include "testing/support/placed_matrix.hpp"
#include "testing/support/random.hpp"
#include "testing/support/reference.hpp"

namespace tegula::test {

/// Sets Options::tile for a scope, and leaves the other options to the environment.
class ScopedTile {
 public:
  explicit ScopedTile(std::optional<Index> tile) { configure({.tile = tile}); }
  ScopedTile(const ScopedTile&) = delete;
  ScopedTile& operator=(const ScopedTile&) = delete;
  ~ScopedTile() { configure({}); }
};

struct Size {
  Index n = 0;
  std::optional<Index> tile = {};
  Index m = n;  ///< a second dimension, such as the rows of a rectangular matrix
  Index k = 3;  ///< a third, such as the number of right-hand sides
};

/// What a routine returned, in either tier.
struct Result {
  Status status;
  double value = 0;
  Index count = 0;  ///< of eigenvalues
};

class Trial : public Random {
 public:
  Trial(Precision precision, const Size& size, Index number, std::uint64_t seed);

  const Size& size() const { return size_; }
  const std::string& description() const { return description_; }
  /// Adds a line to the description.
  void note(const std::string& text) { description_ += "\n  " + text; }
  /// Puts all further operands in one kind of memory.
  void keep_to(Memory memory) { common_memory_ = memory; }

  /// Successive trials go through all combinations of the choices that they make with this.
  template <class T>
  T cycle(std::initializer_list<T> choices) {
    return choices.begin()[next_digit(std::ssize(choices))];
  }
  Uplo uplo() { return cycle({Uplo::lower, Uplo::upper}); }
  Op op() { return cycle({Op::none, Op::transpose, Op::adjoint}); }
  Side side() { return cycle({Side::left, Side::right}); }
  Diag diag() { return cycle({Diag::non_unit, Diag::unit}); }
  Part part() { return cycle({Part::all, Part::lower, Part::upper}); }
  Norm norm() { return cycle({Norm::one, Norm::infinity, Norm::max, Norm::frobenius}); }

  Placement placement();
  PlacedMatrix operand(const Dense& values, Part part = Part::all, Diag diag = Diag::non_unit) {
    return {precision(), values, placement(), part, diag};
  }
  PlacedMatrix operand(const Dense& values, Uplo uplo, Diag diag = Diag::non_unit) {
    return operand(values, part_of(uplo), diag);
  }

  /// Calls `routine` with the operands as views, perhaps on a stream, or as tile matrices, and waits for the
  /// result. A const operand is passed read-only, and must keep its bytes.
  template <class Routine, class... Operands>
  Result call(const Routine& routine, Operands&... operands) const {
    const Result result = with_type(precision(), [&]<class T>(T) {
      const auto on_views = [&] { return apply(routine, std::tuple{operands.template view<T>()...}); };
      if (!tile_tier_) return on_stream_ ? call_on_stream(on_views, {&operands.buffer()...}) : on_views();
      std::tuple tiles{operands.template tiles<T>()...};
      const Result outcome = apply(routine, tiles);
      std::apply([](auto&... each) { (each.wait(), ...); }, tiles);
      return outcome;
    });
    expect_inputs_unchanged({(!std::is_const_v<Operands> || operands.unchanged())...});
    return result;
  }

 private:
  static Result settle(Status status) { return {.status = status}; }
  static Result settle(EigenStatus status) { return {.status = status, .count = status.count()}; }
  static Result settle(double value) { return {.status = {}, .value = value}; }
  template <class T>
  static Result settle(Pending<T> pending) {
    return settle(pending.get());
  }

  template <class Routine, class Arguments>
  static Result apply(const Routine& routine, Arguments&& arguments) {
    if constexpr (std::is_void_v<decltype(std::apply(routine, arguments))>) {
      std::apply(routine, arguments);
      return {};
    } else {
      return settle(std::apply(routine, arguments));
    }
  }

  static Result call_on_stream(const std::function<Result()>& call,
                               std::initializer_list<const Buffer*> buffers);
  static void expect_inputs_unchanged(std::initializer_list<bool> unchanged);
  Index next_digit(Index base);

  Size size_;
  Index digits_;
  bool tile_tier_;
  bool mixed_tiles_;
  bool on_stream_;
  std::optional<Memory> common_memory_;
  std::string description_;
};

/// A suite whose tests run in s, d, c and z.
class Numerics : public ::testing::TestWithParam<Precision> {
 protected:
  /// Runs `check` once for each size, and stops at the first that fails.
  static void sweep(const std::vector<Size>& sizes, const std::function<void(Trial&)>& check);
};

/// The orders n from 0 to 9 and on both sides of multiples of 4, of 32 and of the tile size, with m ≠ n and
/// with k of 1, 3 and 70.
std::vector<Size> edge_sizes();

/// Sizes whose tiles take several thread blocks on a GPU.
std::vector<Size> large_sizes();

/// Each of the sizes `count` times in a row, which is enough for Trial::cycle() to make `count` choices.
std::vector<Size> repeated(Index count, const std::vector<Size>& sizes);

}  // namespace tegula::test

#define TEGULA_NUMERICS_SUITE(Suite)                                                                  \
  using Suite = ::tegula::test::Numerics;                                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                                   \
                           ::testing::Values(Precision::s, Precision::d, Precision::c, Precision::z), \
                           ::testing::PrintToStringParamName())
