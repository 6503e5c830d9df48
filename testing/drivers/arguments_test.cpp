// An illegal argument is named as the header names it, and nothing is changed.
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "testing/drivers/routines.hpp"
#include "testing/support/errors.hpp"
#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(IllegalArgument);

using Names = std::vector<std::string>;
using Spoil = std::function<void(Arguments&)>;

bool has(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

Names operands_of(const Routine& routine) {
  Names names = routine.inputs;
  names.insert(names.end(), routine.outputs.begin(), routine.outputs.end());
  return names;
}

Names matrices_of(const Routine& routine) {
  Names names = operands_of(routine);
  std::erase_if(names, [](const std::string& name) { return !Arguments().matrices.contains(name); });
  return names;
}

Names spans_of(const Routine& routine) {
  Names names = operands_of(routine);
  std::erase_if(names, [](const std::string& name) { return !Arguments().spans.contains(name); });
  return names;
}

/// Legal arguments for every routine, and the arrays behind them.
class Call {
 public:
  explicit Call(Precision precision, Memory memory = Memory::pageable,
                std::vector<Index> pivots = {2, 2, 4, 4})
      : array_(precision, entries(precision), place(memory)), pivots_(std::move(pivots), place(memory)) {
    arguments_.precision = precision;
    arguments_.array = with_type(precision, [&]<class T>(T) -> void* { return array_.view<T>().data(); });
    arguments_.pivots = pivots_.view().data();
  }

  Arguments arguments(bool tile_tier, const Spoil& spoil) const {
    Arguments arguments = arguments_;
    arguments.tile_tier = tile_tier;
    spoil(arguments);
    return arguments;
  }

  bool unchanged() const { return array_.unchanged() && pivots_.unchanged(); }

  /// Where two arguments disagree, the error may name either.
  void expect_rejected(const Routine& routine, bool tile_tier, const Names& blamed,
                       const Spoil& spoil) const {
    const std::string name =
        rejected_argument([&] { routine.call(arguments(tile_tier, spoil)); }, routine.name);
    const std::string where = routine.name + (tile_tier ? " on tile matrices" : " on views");
    EXPECT_TRUE(has(blamed, name)) << where << " names " << name << ", not "
                                   << ::testing::PrintToString(blamed);
    EXPECT_TRUE(unchanged()) << where << " has changed an array";
  }

  void expect_rejected(const Routine& routine, const Names& blamed, const Spoil& spoil) const {
    for (const bool tile_tier : {false, true}) expect_rejected(routine, tile_tier, blamed, spoil);
  }

 private:
  /// The first two blocks are positive definite, so that every routine that accepts them changes something.
  static Dense entries(Precision precision) {
    Dense array = Random(precision, 1).matrix(Arguments::array_rows, Arguments::array_cols);
    for (Index i = 0; i < 8; ++i) array(i, i % 4) += 8;
    return array;
  }
  static Placement place(Memory memory) { return {memory, memory == Memory::pageable ? 0 : gpus()[0]}; }

  PlacedMatrix array_;
  Pivots pivots_;
  Arguments arguments_;
};

const Routine& routine_named(const std::string& name) {
  return *std::find_if(routines().begin(), routines().end(),
                       [&](const Routine& r) { return r.name == name; });
}

void expect_view_rejected(Precision precision, const std::function<void(ViewFields&)>& spoil) {
  const Call call(precision);
  for (const Routine& routine : routines()) {
    for (const std::string& name : matrices_of(routine)) {
      call.expect_rejected(routine, false, {name}, [&](Arguments& x) { spoil(x.matrices[name]); });
    }
  }
}

// This also shows that the other tests are rejected for what they spoil, and for nothing else.
TEST_P(IllegalArgument, DisjointBlocksOfOneArrayAreAccepted) {
  for (const Routine& routine : routines()) {
    for (const Memory memory : memory_kinds()) {
      for (const bool tile_tier : {false, true}) {
        const Call call(GetParam(), memory);
        EXPECT_NO_THROW(routine.call(call.arguments(tile_tier, [](Arguments&) {}))) << routine.name;
        EXPECT_EQ(call.unchanged(), routine.outputs.empty()) << routine.name;
      }
    }
  }
}

TEST_P(IllegalArgument, LeadingDimensionTooSmall) {
  for (const Index ld : {3, 0, -16})
    expect_view_rejected(GetParam(), [ld](ViewFields& shape) { shape.ld = ld; });
  expect_view_rejected(GetParam(), [](ViewFields& shape) {
    shape = {shape.offset, 4, 4, 3, Layout::row_major};
  });
}

TEST_P(IllegalArgument, LargerThanTheAddressSpace) {
  expect_view_rejected(GetParam(),
                       [](ViewFields& shape) { shape.ld = std::numeric_limits<Index>::max() / 2; });
}

TEST_P(IllegalArgument, NullData) {
  expect_view_rejected(GetParam(), [](ViewFields& shape) { shape.offset.reset(); });
}

TEST_P(IllegalArgument, NegativeSize) {
  expect_view_rejected(GetParam(), [](ViewFields& shape) { shape.rows = -1; });
  expect_view_rejected(GetParam(), [](ViewFields& shape) { shape.cols = -1; });
}

TEST_P(IllegalArgument, IllegalLayout) {
  expect_view_rejected(GetParam(), [](ViewFields& shape) { shape.layout = static_cast<Layout>(3); });
}

TEST_P(IllegalArgument, MismatchedSizes) {
  const Call call(GetParam());
  for (const Routine& routine : routines()) {
    // A system's order is that of A. In a product or a copy, no operand has the last word.
    const bool a_decides = !has(routine.outputs, "c") && routine.name != "copy";
    for (const std::string& dimension : routine.tied) {
      SCOPED_TRACE(dimension);
      const std::string name = dimension.substr(0, dimension.find('.'));
      call.expect_rejected(routine, a_decides ? Names{name} : matrices_of(routine), [&](Arguments& x) {
        (dimension.ends_with("rows") ? x.matrices[name].rows : x.matrices[name].cols) = 3;
      });
    }
  }
}

TEST_P(IllegalArgument, IllegalEnumeration) {
  const Call call(GetParam());
  for (const Routine& routine : routines()) {
    for (const std::string& flag : routine.flags) {
      for (const int value : {-1, 4, int{'L'}}) {
        call.expect_rejected(routine, {flag}, [&](Arguments& x) { x.flags[flag] = value; });
      }
    }
  }
}

TEST_P(IllegalArgument, ValueThatTheRoutineDoesNotTake) {
  const Call call(GetParam());
  for (const Norm kind : {Norm::max, Norm::frobenius}) {
    call.expect_rejected(routine_named("gecon"), {"kind"},
                         [&](Arguments& x) { x.flags["kind"] = static_cast<int>(kind); });
  }
  for (const char* name : {"pocon", "gecon"}) {
    call.expect_rejected(routine_named(name), {"a_norm"}, [](Arguments& x) { x.a_norm = -1; });
  }
  if (is_real(GetParam())) return;
  for (const char* name : {"herk", "her2k"}) {
    call.expect_rejected(routine_named(name), {"op"},
                         [](Arguments& x) { x.flags["op"] = static_cast<int>(Op::transpose); });
  }
}

TEST_P(IllegalArgument, MissingPivots) {
  const Call call(GetParam());
  for (const Routine& routine : routines()) {
    if (!has(operands_of(routine), "pivots")) continue;
    call.expect_rejected(routine, {"pivots"}, [](Arguments& x) { x.pivot_count = 3; });
    call.expect_rejected(routine, false, {"pivots"}, [](Arguments& x) { x.pivots = nullptr; });
  }
}

TEST_P(IllegalArgument, ShortOrMisplacedSpan) {
  const Call call(GetParam());
  for (const Routine& routine : routines()) {
    for (const std::string& name : spans_of(routine)) {
      call.expect_rejected(routine, {name}, [&](Arguments& x) { --x.spans[name].size; });
      call.expect_rejected(routine, false, {name}, [&](Arguments& x) { x.spans[name].offset.reset(); });
      for (const std::string& other : operands_of(routine)) {
        if (other == name || !(has(routine.outputs, name) || has(routine.outputs, other))) continue;
        call.expect_rejected(routine, false, {name, other}, [&](Arguments& x) {
          x.spans[name].offset = x.spans.contains(other) ? x.spans[other].offset : x.matrices[other].offset;
        });
      }
    }
  }
}

TEST_P(IllegalArgument, IllegalEigenOptions) {
  const Call call(GetParam());
  const std::vector<EigenOptions> illegal = {{IndexRange{-1, 2}},
                                             {IndexRange{0, 5}},
                                             {IndexRange{3, 2}},
                                             {ValueRange{2, 1}},
                                             {ValueRange{not_a_number, 1}},
                                             {ValueRange{0, not_a_number}},
                                             {{}, static_cast<Stages>(3)}};
  for (const Routine& routine : routines()) {
    if (has(routine.flags, "pencil")) {
      call.expect_rejected(routine, {"pencil"}, [](Arguments& x) { x.flags["pencil"] = 0; });
    }
    if (!has(routine.outputs, "w")) continue;
    for (const EigenOptions& options : illegal) {
      const char* field = options.stages == Stages::automatic ? "subset" : "stages";
      call.expect_rejected(routine, {"options", field}, [&](Arguments& x) { x.options = options; });
    }
  }
}

TEST_P(IllegalArgument, MoreReflectorsOrVectorsThanThereCanBe) {
  const Call call(GetParam());
  for (const Index k : {-1, 5})
    call.expect_rejected(routine_named("ungqr"), {"k"}, [&](Arguments& x) { x.k = k; });
  call.expect_rejected(routine_named("gesvd"), {"u"}, [](Arguments& x) { x.matrices["u"].cols = 5; });
  call.expect_rejected(routine_named("gesvd"), {"vh"}, [](Arguments& x) { x.matrices["vh"].rows = 5; });
}

TEST_P(IllegalArgument, IllegalTolerance) {
  const Call call(GetParam());
  for (const double tolerance : {-1e-9, 1.0, not_a_number}) {
    call.expect_rejected(routine_named("gels"), {"tolerance"},
                         [&](Arguments& x) { x.gels_options = {tolerance}; });
  }
}

TEST_P(IllegalArgument, PivotOutOfRange) {
  for (const std::optional<Index> size : {std::optional<Index>(), std::optional<Index>(2)}) {
    const ScopedTile tile(size);
    for (const Memory memory : memory_kinds()) {
      // The last would pass for 4 if it were cut to 32 bits.
      for (const Index pivot : {Index{0}, Index{-1}, Index{5}, (Index{1} << 32) + 4}) {
        SCOPED_TRACE(std::to_string(pivot) + " in " + name_of(memory) + " memory");
        const Call call(GetParam(), memory, {2, 2, pivot, 4});
        for (const char* name : {"getrs", "getri"}) {
          call.expect_rejected(routine_named(name), {"pivots"}, [](Arguments&) {});
        }
      }
    }
  }
}

TEST_P(IllegalArgument, OutputOverlapsAnotherOperand) {
  const Call call(GetParam());
  for (const Routine& routine : routines()) {
    for (const std::string& output : matrices_of(routine)) {
      for (const std::string& other : matrices_of(routine)) {
        if (output == other || !has(routine.outputs, output)) continue;
        const Names both = {output, other};
        if (other != "a" || (output != "z" && output != "q")) {
          call.expect_rejected(routine, both, [&](Arguments& x) { x.matrices[output] = x.matrices[other]; });
        }
        // The two share one corner only, which is the same in either layout.
        for (const Layout layout : {Layout::column_major, Layout::row_major}) {
          call.expect_rejected(routine, false, both, [&](Arguments& x) {
            x.matrices[output].offset = *x.matrices[other].offset + 3 + 3 * Arguments::array_rows;
            x.matrices[output].layout = layout;
          });
        }
      }
    }
  }
}

TEST_P(IllegalArgument, ReadOnlyTileMatrixAsAnOutput) {
  const Call call(GetParam());
  for (const Routine& routine : routines()) {
    for (const std::string& name : routine.outputs) {
      call.expect_rejected(routine, true, {name}, [&](Arguments& x) { x.read_only = name; });
    }
  }
}

TEST_P(IllegalArgument, MovedFromTileMatrix) {
  const Call call(GetParam());
  for (const Routine& routine : routines()) {
    for (const std::string& name : operands_of(routine)) {
      call.expect_rejected(routine, true, {name}, [&](Arguments& x) { x.moved_from = name; });
    }
  }
}

}  // namespace
}  // namespace tegula::test
