// Suites whose tests run for each routine and precision, with names such as Sizes.SmallOrders/heevd_s.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <vector>

#include "testing/stacks/problem.hpp"

namespace tegula::test {

struct Subject {
  Routine routine;
  Precision precision;
};

std::ostream& operator<<(std::ostream& out, const Subject& subject);

std::vector<Routine> all_routines();
std::vector<Subject> in_each_precision(const std::vector<Routine>& routines);

/// Sets the options for a scope.
class ScopedOptions {
 public:
  explicit ScopedOptions(const Options& options) { configure(options); }
  ScopedOptions(const ScopedOptions&) = delete;
  ScopedOptions& operator=(const ScopedOptions&) = delete;
  ~ScopedOptions() { configure({}); }
};

/// Calls the routine, and checks each member's status and results, and that nothing else has changed. It does
/// nothing once the test has failed. If `kept` is given, it gets the results.
void check_stack(Random& random, const Call& call, const std::vector<Member>& members,
                 const Storage& storage = {}, std::vector<Results>* kept = nullptr);

/// Members of one shape, each with a problem of its own.
std::vector<Member> typical_members(Random& random, const Call& call, Index order, Index count);

/// Members of these orders, which differ in their other dimensions too.
std::vector<Member> ragged_members(Random& random, const Call& call, const std::vector<Index>& orders);

/// Members that take turns at a few problems, with differing scales. Equal results are checked only once.
std::vector<Member> recurring_members(Random& random, const Call& call, Index order, Index count,
                                      Index problems);

/// The call with most of the work: all vectors of a square matrix.
Call plain_call(Routine routine, Index order);

class Stacks : public ::testing::TestWithParam<Subject> {
 protected:
  Stacks();

  static Routine routine() { return GetParam().routine; }
  static Precision precision() { return GetParam().precision; }

  /// One of the routine's variants. Half of the eigensolvers' and the SVD's ask for all vectors.
  Call any_call(Index order);

  /// Seeded by the test's name, which gives each test its own choices, whichever tests run before it.
  /// --gtest_random_seed=N gives other choices.
  Random random;
};

}  // namespace tegula::test

#define TEGULA_STACKS_SUITE(Suite, subjects) \
  using Suite = ::tegula::test::Stacks;      \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(subjects), ::testing::PrintToStringParamName())
