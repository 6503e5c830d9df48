// Illegal arguments are refused before anything has changed.
#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "testing/stacks/placed_call.hpp"
#include "testing/stacks/suite.hpp"
#include "testing/support/errors.hpp"

namespace tegula::test {
namespace {

constexpr Index order = 6;
constexpr Index count = 5;
constexpr Index culprit = 3;

using Outlines = ByArgument<Outline>;

struct Refusal {
  std::string argument = {};  ///< empty if either of two may be blamed
  bool names_the_member = false;
};

void expect_refused(Random& random, const Call& call, PlacedCall& placed, const Outlines& outlines,
                    const Refusal& refusal) {
  std::string message;
  const std::string argument = rejected_argument(
      [&] {
        try {
          static_cast<void>(call_on_stacks(random.precision(), call, outlines));
        } catch (const Error& error) {
          message = error.what();
          throw;
        }
      },
      name_of(call.routine));
  EXPECT_TRUE(refusal.argument.empty() ? argument.front() != '[' : argument == refusal.argument)
      << "refused: " << argument << " " << message;
  if (refusal.names_the_member) {
    EXPECT_NE(message.find("matrix 3 of the stack"), std::string::npos) << message;
  }
  placed.download();
  placed.expect_rest_unchanged();
}

/// Tampers with each argument of a legal call that `applies` selects, and expects a refusal.
void tamper(Random& random, Routine routine, Arrangement arrangement, bool names_argument, bool names_member,
            const std::function<bool(Argument)>& applies,
            const std::function<void(Outline&, Outlines&)>& change) {
  const Call call = plain_call(routine, order);
  const std::vector<Member> members = recurring_members(random, call, order, count, count);
  for (const Argument argument : arguments_of(call)) {
    if (!applies(argument) || ::testing::Test::HasFailure()) continue;
    const std::string name = name_of(argument, routine);
    SCOPED_TRACE("argument " + name);
    PlacedCall placed(random, call, members, {.arrangement = arrangement});
    Outlines outlines = placed.outlines();
    change(outlines[argument], outlines);
    expect_refused(random, call, placed, outlines, {names_argument ? name : "", names_member});
  }
}

/// Changes one member in a list. The message must name it and its argument.
void tamper_with_member(Random& random, Routine routine, const std::function<bool(Argument)>& applies,
                        const std::function<void(Outline::Matrix&)>& change) {
  tamper(random, routine, Arrangement::packed, true, true, applies, [&](Outline& outline, Outlines&) {
    outline.stride.reset();
    change(outline.members[culprit]);
  });
}

bool any(Argument /*argument*/) { return true; }

std::vector<Subject> in_turn() {
  std::vector<Subject> subjects;
  for (const Routine routine : all_routines()) {
    subjects.push_back({routine, static_cast<Precision>(subjects.size() % 4)});
  }
  return subjects;
}

TEGULA_STACKS_SUITE(Arguments, in_turn());

TEST_P(Arguments, CountsThatAreNegativeOrDiffer) {
  tamper(random, routine(), Arrangement::packed, false, false, any, [](Outline&, Outlines& all) {
    for (Outline& outline : all.all) outline.count = -1;
  });
  if (arguments_of({.routine = routine()}).size() == 1) return;
  tamper(random, routine(), Arrangement::gaps, false, false, any,
         [](Outline& outline, Outlines&) { --outline.count; });
}

TEST_P(Arguments, MalformedMembers) {
  const auto is_matrix = [](Argument argument) { return !is_vector(argument); };
  tamper_with_member(random, routine(), is_matrix, [](Outline::Matrix& a) { a.ld = a.rows - 1; });
  tamper_with_member(random, routine(), is_matrix, [](Outline::Matrix& a) { a.cols = -1; });
  tamper_with_member(random, routine(), any, [](Outline::Matrix& a) { a.data = nullptr; });
  tamper(random, routine(), Arrangement::packed, true, false, is_matrix,
         [](Outline& outline, Outlines&) { outline.members.front().ld = 0; });
}

TEST_P(Arguments, SizesThatDoNotMatch) {
  using enum Routine;
  // Any shape of A is legal for some routines, and then it is the others that do not fit.
  const auto has_fixed_rows = [](Argument argument) {
    return argument != Argument::vh &&
           (argument != Argument::a || !is_among(routine(), {getrf, geqrf, gels, gesvd}));
  };
  tamper_with_member(random, routine(), has_fixed_rows, [](Outline::Matrix& a) { --a.rows; });
  const auto has_fixed_columns = [](Argument argument) {
    return argument == Argument::vh ||
           (is_eigensolver(routine()) && (argument == Argument::b || argument == Argument::z));
  };
  tamper_with_member(random, routine(), has_fixed_columns, [](Outline::Matrix& a) { --a.cols; });
  tamper_with_member(random, routine(), is_vector, [](Outline::Matrix& a) { a.cols = 2; });
  tamper_with_member(random, routine(), is_vector, [](Outline::Matrix& a) {
    a.layout = Layout::row_major;
    a.ld = 2;
  });
}

TEST_P(Arguments, OutputsThatOverlapThemselves) {
  const auto is_output = [](Argument argument) { return !is_input(argument, {.routine = routine()}); };
  const auto with = [&](Arrangement arrangement, const std::function<void(Outline&)>& change) {
    tamper(random, routine(), arrangement, true, false, is_output,
           [&](Outline& outline, Outlines&) { change(outline); });
  };
  with(Arrangement::packed, [](Outline& outline) { outline.stride = 0; });
  with(Arrangement::packed, [](Outline& outline) { --*outline.stride; });
  with(Arrangement::interleaved, [](Outline& outline) { outline.stride = 1; });
  with(Arrangement::reversed, [](Outline& outline) { outline.stride = -1; });
  with(Arrangement::list, [](Outline& outline) { outline.members[culprit] = outline.members[1]; });
}

std::vector<Subject> with_several_arguments() {
  std::vector<Subject> subjects = in_turn();
  std::erase_if(subjects,
                [](Subject subject) { return arguments_of({.routine = subject.routine}).size() == 1; });
  return subjects;
}

TEGULA_STACKS_SUITE(Overlaps, with_several_arguments());

TEST_P(Overlaps, WithAnotherMemberOfA) {
  const auto conflicts = [](Argument argument) {
    return argument != Argument::a && (argument != Argument::pivots || routine() != Routine::getrs);
  };
  tamper(random, routine(), Arrangement::packed, false, false, conflicts,
         [](Outline& outline, Outlines& all) {
           outline.stride.reset();
           outline.members[culprit].data = all[Argument::a].members[0].data;
         });
  // The first member of the one is the last of the other.
  tamper(random, routine(), Arrangement::packed, false, false, conflicts,
         [](Outline& outline, Outlines& all) {
           outline.members.front().data = all[Argument::a].members.back().data;
           outline.stride = -*outline.stride;
         });
}

TEGULA_STACKS_SUITE(GivenPivots, in_each_precision({Routine::getrs, Routine::getri}));

TEST_P(GivenPivots, OutOfRange) {
  const Call call = plain_call(routine(), order);
  for (const Memory memory : memory_kinds()) {
    for (const double pivot : {0.0, -1.0, order + 1.0, 0x1p32 + 1}) {
      // The pivot would be in range for the other members.
      std::vector<Member> members =
          ragged_members(random, call, {order + 1, order + 1, order + 2, order, order + 1});
      Problem problem = *members[culprit].problem;
      problem.pivots(random.below(order), 0) = pivot;
      members[culprit] = member_of(problem);
      PlacedCall placed(random, call, members, {.memory = memory});
      expect_refused(random, call, placed, placed.outlines(), {"pivots", true});
    }
  }
}

TEGULA_STACKS_SUITE(Subsets, in_each_precision({Routine::heevd, Routine::hegvd}));

TEST_P(Subsets, ThatAreIllegal) {
  const auto with = [&](const Subset& subset, bool names_the_member) {
    Call call = plain_call(routine(), order);
    // The outputs have room for all of any member's pairs.
    PlacedCall placed(random, call,
                      ragged_members(random, call, {order, order, order + 1, order - 2, order}));
    call.eigen.subset = subset;
    expect_refused(random, call, placed, placed.outlines(), {"subset", names_the_member});
  };
  with(IndexRange{2, order - 1}, true);
  with(IndexRange{-1, 2}, false);
  with(IndexRange{3, 2}, false);
  with(ValueRange{-infinity, infinity}, false);
}

TEGULA_STACKS_SUITE(Reflectors, in_each_precision({Routine::ungqr}));

TEST_P(Reflectors, ThatAreTooFewOrTooMany) {
  Call call = plain_call(Routine::ungqr, order - 1);
  PlacedCall placed(random, call, ragged_members(random, call, {order, order, order, order - 1, order}));
  call.reflectors = -1;
  expect_refused(random, call, placed, placed.outlines(), {"k", false});
  call.reflectors = order;
  expect_refused(random, call, placed, placed.outlines(), {});
}

TEST(BlockCyclicMembers, AreRefused) {
  const std::vector<double> given = {4, 0, 0, 4, 4, 0, 0, 4};
  std::vector<double> entries = given;
  const std::array parts{&entries[4], &entries[6]};
  const MatrixView<double> cyclic = MatrixView<double>::block_cyclic(parts, 2, 2, 1, 2);
  for (const StackView<double>& a :
       {StackView<double>(std::vector{MatrixView(entries.data(), 2, 2), cyclic}), StackView(cyclic, 1)}) {
    EXPECT_EQ(rejected_argument([&] { static_cast<void>(potrf(Uplo::lower, a)); }, "potrf"), "a");
    EXPECT_EQ(entries, given);
  }
}

}  // namespace
}  // namespace tegula::test
