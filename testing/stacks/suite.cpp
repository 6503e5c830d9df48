#include "testing/stacks/suite.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <map>
#include <random>
#include <string>
#include <utility>

#include "testing/stacks/placed_call.hpp"

namespace tegula::test {
namespace {

std::uint64_t seed_of_this_test() {
  const std::string name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  std::seed_seq seed(name.begin(), name.end());
  return std::mt19937_64(seed)() + static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed));
}

void expect_consistent(const StackStatus& status, Index count) {
  EXPECT_EQ(status.ok(), status.failures().empty());
  Index previous = -1;
  for (const auto& [member, own] : status.failures()) {
    ASSERT_TRUE(previous < member && member < count && !own.ok()) << "the failure of member " << member;
    previous = member;
  }
  if (status.ok()) return;
  const auto& [member, own] = status.failures().front();
  const std::string opening = "matrix " + std::to_string(member) + " of the stack: " + own.message();
  EXPECT_TRUE(status.message().starts_with(opening)) << status.message();
}

void check_placed(Precision precision, const Call& call, const std::vector<Member>& members,
                  PlacedCall& placed, std::vector<Results>* kept) {
  const Index count = std::ssize(members);
  std::map<Index, Status> expected;
  for (Index k = 0; k < count; ++k) {
    if (members[k].problem->fault != Fault::none) expected[k] = placed.single_status(k);
  }
  // A third of the calls are queued, if their stacks lie on one GPU.
  std::optional<OnStream> scope;
  if ((count + (count > 0 ? members[0].problem->a.rows() : 0)) % 3 == 0) scope.emplace(nullptr);
  StackStatus status = call_on_stacks(precision, call, placed.outlines());
  if (scope) status = scope->stack_status().get();
  scope.reset();
  expect_consistent(status, count);
  for (const auto& [k, single] : expected) {
    EXPECT_TRUE(status[k].outcome() == single.outcome() && status[k].info() == single.info())
        << "member " << k << ", with fault " << static_cast<int>(members[k].problem->fault) << ", has \""
        << status[k].message() << "\", but a single call gives \"" << single.message() << "\"";
  }

  placed.download();
  std::map<const Problem*, std::vector<Results>> checked;
  for (Index k = 0; k < count; ++k) {
    const Member& member = members[k];
    Results results = placed.take(k, status[k]);
    if (kept != nullptr) kept->push_back(results);
    std::vector<Results>& known = checked[member.problem.get()];
    if (std::ranges::any_of(known, [&](const Results& other) { return same_bits(results, other); })) continue;
    expect_solved(precision, call, member, results);
    const Problem& problem = *member.problem;
    ASSERT_FALSE(::testing::Test::HasFailure())
        << "up to member " << k << ": A is " << problem.a.rows() << " x " << problem.a.cols() << ", B is "
        << problem.b.rows() << " x " << problem.b.cols() << ", the scale is 2^" << member.exponent;
    if (known.size() == 4) known.erase(known.begin());
    known.push_back(std::move(results));
  }
  placed.expect_rest_unchanged();
}

/// The two dimensions beside the order.
struct Rest {
  Index excess;
  Index sides;
};

Rest any_rest(Random& random, Index order) {
  return {random.pick<Index>({1, 5, order <= 65 ? 2 * order + 3 : 33}), random.pick<Index>({1, 1, 3, 5, 34})};
}

Problem typical_problem(Random& random, const Call& call, Index order, Rest rest) {
  Dense a = typical_matrix(random, call, shape_of(call.form, order, rest.excess));
  return problem_of(random, call, std::move(a), rest.sides);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Subject& subject) {
  return out << name_of(subject.routine) << '_' << subject.precision;
}

std::vector<Routine> all_routines() {
  std::vector<Routine> routines;
  for (int i = 0; i <= static_cast<int>(Routine::hegvd); ++i) routines.push_back(static_cast<Routine>(i));
  return routines;
}

std::vector<Subject> in_each_precision(const std::vector<Routine>& routines) {
  std::vector<Subject> subjects;
  for (const Routine routine : routines) {
    for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
      subjects.push_back({routine, precision});
    }
  }
  return subjects;
}

void check_stack(Random& random, const Call& call, const std::vector<Member>& members, const Storage& storage,
                 std::vector<Results>* kept) {
  if (::testing::Test::HasFailure()) return;
  PlacedCall placed(random, call, members, storage);
  try {
    check_placed(random.precision(), call, members, placed, kept);
  } catch (const std::exception& error) {
    ADD_FAILURE() << "exception: " << error.what();
  }
  if (::testing::Test::HasFailure()) {
    ADD_FAILURE() << "with tile " << options().tile.value_or(0) << ", in " << placed.description();
  }
}

std::vector<Member> typical_members(Random& random, const Call& call, Index order, Index count) {
  const Rest rest = any_rest(random, order);
  std::vector<Member> members(count);
  for (Member& member : members) member = member_of(typical_problem(random, call, order, rest));
  return members;
}

std::vector<Member> ragged_members(Random& random, const Call& call, const std::vector<Index>& orders) {
  std::vector<Member> members;
  for (const Index order : orders) {
    Call own = call;
    if (call.form != Form::square && random.below(3) == 0) {
      own.form =
          random.pick({Form::square, Form::tall, call.routine == Routine::ungqr ? Form::tall : Form::wide});
    }
    const Rest rest{random.pick({1, 2, 9}), random.pick({1, 2, 2, 3, 7})};
    members.push_back(member_of(typical_problem(random, own, order, rest)));
  }
  return members;
}

std::vector<Member> recurring_members(Random& random, const Call& call, Index order, Index count,
                                      Index problems) {
  std::vector<Member> members(count);
  for (Index k = 0; k < count; ++k) {
    members[k] = k < problems ? member_of(typical_problem(random, call, order, {order / 4 + 1, 2}))
                              : members[random.below(problems)];
    members[k].exponent = 2 * static_cast<int>(k % 7) - 6;
  }
  return members;
}

Call plain_call(Routine routine, Index order) { return {.routine = routine, .reflectors = order}; }

Stacks::Stacks() : random(precision(), seed_of_this_test()) {}

Call Stacks::any_call(Index order) {
  const std::vector<Call> calls = variants(routine(), precision(), order);
  Call call = calls[random.below(std::ssize(calls))];
  if (random.below(2) == 0) {
    if (call.vectors == Vectors::none) call.vectors = Vectors::apart;
    call.eigen = {};
    call.u = call.vh = random.pick({Extent::thin, Extent::full});
  }
  return call;
}

}  // namespace tegula::test
