// Members that fail, that are degenerate, or whose entries are near the ends of the range.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "testing/stacks/suite.hpp"
#include "testing/support/orthogonal.hpp"

namespace tegula::test {
namespace {

double number(Index i) { return static_cast<double>(i); }

/// Spoils every other member, with each fault in turn, and compares the rest with a call without faults.
void check_isolation(Random& random, Call call, const std::vector<Member>& members) {
  const std::vector<Fault> faults = faults_of(call.routine);
  std::vector<Member> mixed = members;
  std::size_t turn = random.below(std::ssize(faults));
  for (std::size_t k = random.below(2); k < mixed.size(); k += 2) {
    mixed[k] = member_of(spoiled(random, call, *members[k].problem, faults[turn++ % faults.size()]));
  }
  std::vector<Results> expected;
  std::vector<Results> found;
  Random same_storage = random;
  check_stack(same_storage, call, members, {}, &expected);
  check_stack(random, call, mixed, {}, &found);
  if (::testing::Test::HasFailure()) return;
  for (std::size_t k = 0; k < mixed.size(); ++k) {
    EXPECT_TRUE(mixed[k].problem->fault != Fault::none || same_bits(found[k], expected[k]))
        << "member " << k << " depends on the others, in " << text(call);
  }
}

/// Enough members for each fault to have one.
Index count_for_faults(Routine routine) { return 2 * std::ssize(faults_of(routine)) + 1; }

/// Members that share one problem, as the tests of failures have no need of more.
std::vector<Member> alike_members(Random& random, const Call& call, Index order) {
  return std::vector(count_for_faults(call.routine), typical_members(random, call, order, 1).front());
}

/// A call in which every fault matters.
Call exposed(Call call, Index order) {
  call.reflectors = order;
  if (call.alpha == 0.0) call.alpha = 1;
  if (call.eigen.subset.index() != 0) call.eigen.subset = IndexRange{order / 2, order};
  return call;
}

TEGULA_STACKS_SUITE(Failures, in_each_precision(all_routines()));

TEST_P(Failures, InSmallMembersLeaveTheOthersAlone) {
  const ScopedOptions scope({.deterministic = true});
  for (const Index order : {2, 4, 9, 20}) {
    const Call call = exposed(any_call(order), order);
    check_isolation(random, call, typical_members(random, call, order, count_for_faults(routine())));
  }
}

TEST_P(Failures, InLargerMembersLeaveTheOthersAlone) {
  const ScopedOptions scope({.deterministic = true});
  const Index order = is_single(precision()) == is_real(precision()) ? 40 : 67;
  const Call call = exposed(any_call(order), order);
  check_isolation(random, call, alike_members(random, call, order));
}

TEST_P(Failures, KeepTheirNumbersInAListAndAcrossTasks) {
  for (const std::optional<Index> tile : {std::optional<Index>(), {3}}) {
    const ScopedOptions scope({.tile = tile, .deterministic = true});
    Call call = exposed(any_call(5), 5);
    call.eigen = {};  // the eigenvalue that overflows is each member's last
    std::vector<Member> members = ragged_members(random, call, {7, 18, 5, 6, 17, 8, 5, 19, 7, 6, 16});
    check_isolation(random, call, members);
  }
}

TEST_P(Failures, OfAllMembers) {
  const Call call = exposed(any_call(5), 5);
  for (const Fault fault : faults_of(routine())) {
    std::vector<Member> members = typical_members(random, call, 5, 3);
    for (Member& member : members) member = member_of(spoiled(random, call, *member.problem, fault));
    check_stack(random, call, members);
  }
}

/// The member at this scale, with its problem rounded as it then is.
Member at_scale(Precision precision, Problem problem, int exponent, bool scales_b) {
  problem.a = shifted(rounded(precision, shifted(problem.a, exponent)), -exponent);
  if (scales_b) problem.b = shifted(rounded(precision, shifted(problem.b, exponent)), -exponent);
  return member_of(std::move(problem), exponent);
}

/// One of six scales for a routine that works in the whole range: from where the norm is about to overflow to
/// where all entries are subnormal.
Member at_extreme_scale(Precision precision, const Problem& problem, Index which) {
  const int range = max_exponent(precision);
  const double norm = std::max(norm_of(problem.a, Norm::frobenius), norm_of(problem.b, Norm::frobenius));
  const int size = norm == 0 ? 0 : std::ilogb(norm);
  const std::array exponents{0,         range - 1 - size, 2 - range - size, range * 2 / 3, -range * 2 / 3,
                             -range - 8};
  return at_scale(precision, problem, exponents[which % 6], true);
}

TEGULA_STACKS_SUITE(Scales, in_each_precision(all_routines()));

TEST_P(Scales, DifferFromMemberToMember) {
  const int range = max_exponent(precision());
  const bool whole_range = is_among(routine(), {Routine::gels, Routine::gesvd, Routine::heevd});
  for (const std::vector<Index>& orders : {std::vector<Index>(6, 1),
                                           std::vector<Index>(6, 4),
                                           {13, 16, 14, 15, 12, 13},
                                           {37, 35, 36, 34, 37, 35}}) {
    const Call call = any_call(std::ranges::min(orders));
    std::vector<Member> members = orders[0] == orders[1] ? typical_members(random, call, orders[0], 6)
                                                         : ragged_members(random, call, orders);
    Index turn = random.below(6);
    for (Member& member : members) {
      ++turn;
      const auto sign = static_cast<int>(turn % 3 - 1);
      if (whole_range) {
        member = at_extreme_scale(precision(), *member.problem, turn);
      } else if (routine() == Routine::hegvd) {
        Problem problem = *member.problem;
        problem.b = shifted(problem.b, (turn % 2 == 0 ? 1 : -1) * (range / 3));
        member = member_of(std::move(problem), sign * (range / 3));
      } else {
        member.exponent = sign * (range - 31);  // squares overflow or vanish
      }
    }
    check_stack(random, call, members);
  }
}

TEGULA_STACKS_SUITE(Subnormal,
                    in_each_precision({Routine::getrf, Routine::getrs, Routine::gesv, Routine::trsm}));

// The reciprocals of these pivots overflow. All arithmetic is exact.
TEST_P(Subnormal, PivotsAreDividedBy) {
  const Call call{.routine = routine(), .uplo = Uplo::upper};
  for (const Index n : {2, 9, 40}) {
    const auto band = [&](Index offset, double diagonal, double beside) {
      return weighted(Dense(n, n, 1),
                      [&](Index i, Index j) { return i == j ? diagonal : (i - j == offset ? beside : 0); });
    };
    const Dense u = band(-1, 2, 1);
    Problem problem = problem_of(random, call, routine() == Routine::trsm ? u : band(1, 1, 0.5) * u, 2);
    problem.b =
        problem.a * weighted(Dense(n, 2, 1), [](Index i, Index j) { return number(1 + (i + j) % 3); });
    const int exponent = -max_exponent(precision()) - 7;
    check_stack(random, call,
                {member_of(problem, exponent), member_of(problem), member_of(problem, exponent)});
  }
}

std::vector<Kind> hard_hermitian_matrices(Random& random, Index n) {
  const Precision precision = random.precision();
  const double unit = epsilon(precision);
  const auto with_spectrum = [&](const std::function<double(Index)>& value) {
    return random.rotated(diagonal(column(n, value)));
  };
  const auto with_bands = [&](const std::function<double(Index)>& d, const std::function<double(Index)>& e) {
    return rounded(precision, tridiagonal(column(n, d), column(n - 1, e)));
  };
  const auto with_weights = [&](const std::function<double(Index, Index)>& weight) {
    return rounded(precision, weighted(random.hermitian(n), weight));
  };
  const auto gram = [&](Index rank) {
    const Dense x = random.matrix(n, rank);
    Dense a = mirrored(Uplo::lower, x * adjoint(x));
    for (Index i = 0; i < n; ++i) a(i, i).imag(0);
    return rounded(precision, a);
  };
  const auto falling = [&](Index i) { return std::pow(unit, number(i) / number(n)); };
  const auto on = [](bool condition) { return condition ? 1.0 : 0.0; };
  const auto one = [](Index) { return 1.0; };
  return {
      {"zero", Dense(n, n)},
      {"identity", Dense::identity(n)},
      {"ones", Dense(n, n, 1)},
      {"diagonal", with_weights([&](Index i, Index j) { return on(i == j); })},
      {"rank one", gram(1)},
      {"low rank", gram(n / 8 + 2)},
      {"negative definite", -1.0 * random.positive_definite(n)},
      {"projector", with_spectrum([&](Index i) { return on(i % 2 == 0); })},
      {"three values", with_spectrum([](Index i) { return number(i % 3 - 1); })},
      {"cluster at 1", with_spectrum([&](Index i) { return 1 + 4 * unit * number(i); })},
      {"cluster at 0", with_spectrum([&](Index i) { return i == 0 ? 1 : 4 * unit * number(i); })},
      {"geometric", with_spectrum([&](Index i) { return falling(2 * i); })},
      {"graded down", with_weights([&](Index i, Index j) { return falling(2 * i + 2 * j); })},
      {"graded up", with_weights([&](Index i, Index j) { return falling(4 * n - 2 * i - 2 * j); })},
      {"zero rows", with_weights([&](Index i, Index j) { return on(i % 3 != 1 && j % 3 != 1); })},
      {"blocks", with_weights([&](Index i, Index j) { return on(i / 5 == j / 5) * falling(i / 5 * 5); })},
      {"arrow", with_weights([&](Index i, Index j) { return on(i == j || i == 0 || j == 0); })},
      {"zero diagonal", with_bands([](Index) { return 0.0; }, one)},
      {"Wilkinson", with_bands([&](Index i) { return std::abs(number(i - n / 2)); }, one)},
      {"glued Wilkinson", with_bands([](Index i) { return std::abs(number(i % 7 - 3)); },
                                     [&](Index i) { return i % 7 == 6 ? std::sqrt(unit) : 1; })},
  };
}

std::vector<Subject> subjects_of_any_rank() {
  using enum Routine;
  return in_each_precision({getrf, geqrf, ungqr, gesvd, heevd, hegvd});
}

/// All kinds in one stack. In a ragged one, neighbours differ in their orders.
std::vector<Member> hard_members(Random& random, const Call& call, Index order, bool is_ragged) {
  const Precision precision = random.precision();
  std::vector<std::vector<Kind>> kinds;
  for (Index n = order; n <= order + (is_ragged ? 1 : 0); ++n) {
    const Shape shape = shape_of(call.form, n, n / 2 + 1);
    Trial trial(precision, {.n = shape.cols, .m = shape.rows}, 0, random.below(1000));
    kinds.push_back(is_eigensolver(call.routine) ? hard_hermitian_matrices(random, n) : hard_matrices(trial));
  }
  std::vector<Member> members;
  Index turn = random.below(6);
  for (std::size_t k = 0; k < kinds.front().size(); ++k) {
    const Problem problem = problem_of(random, call, kinds[k % kinds.size()][k].a);
    const bool whole_range = call.routine == Routine::gesvd || call.routine == Routine::heevd;
    ++turn;
    members.push_back(whole_range ? at_extreme_scale(precision, problem, turn)
                                  : member_of(problem, static_cast<int>(turn % 3) * 20));
  }
  return members;
}

TEGULA_STACKS_SUITE(Degenerate, subjects_of_any_rank());

TEST_P(Degenerate, SmallMembers) {
  for (const Index order : {2, 3, 4, 8, 15}) {
    for (const bool is_ragged : {false, true}) {
      const Call call = any_call(order);
      check_stack(random, call, hard_members(random, call, order, is_ragged));
    }
  }
}

TEST_P(Degenerate, LargerMembers) {
  for (const Index order : {32, precision() == Precision::s ? 97 : 66}) {
    Call call = any_call(order);
    call.u = call.vh = Extent::thin;
    if (call.vectors == Vectors::none) call.vectors = Vectors::apart;
    if (order > 32) call.eigen = {};
    check_stack(random, call, hard_members(random, call, order, random.below(2) == 0));
  }
}

TEGULA_STACKS_SUITE(ValuesAlone, in_each_precision({Routine::gesvd, Routine::heevd}));

TEST_P(ValuesAlone, OfDegenerateMembers) {
  const Call call{.routine = routine(),
                  .u = Extent::none,
                  .vh = Extent::none,
                  .vectors = routine() == Routine::heevd ? Vectors::none : Vectors::apart};
  for (const Index order : {7, precision() == Precision::s ? 70 : 33}) {
    check_stack(random, call, hard_members(random, call, order, true));
  }
}

TEGULA_STACKS_SUITE(Rank, in_each_precision({Routine::gels}));

/// A problem for gels with this tall matrix, or with its adjoint if the call is wide.
Member fit_of(Random& random, const Call& call, const Dense& tall, Fault fault) {
  const Dense a = rounded(random.precision(), call.form == Form::wide ? adjoint(tall) : tall);
  Problem problem = problem_of(random, call, a, 1);
  problem.fault = fault;
  return member_of(std::move(problem));
}

TEST_P(Rank, DeficiencyIsReported) {
  for (const Call& call : variants(Routine::gels, precision(), 0)) {
    const Index n = random.pick({4, 11, 37});
    const Index m = call.form == Form::square ? n : n + 9;
    const Dense good = typical_matrix(random, call, {m, n});
    Dense sum = good;
    for (Index i = 0; i < m; ++i) sum(i, n - 1) = 0.3 * (good(i, 0) + 0.7 * good(i, n - 2));
    Dense twins = good;
    for (Index i = 0; i < m; ++i) twins(i, 0) = twins(i, 2) = 1;
    check_stack(random, call,
                {fit_of(random, call, Dense(m, n), Fault::breakdown), fit_of(random, call, good, Fault::none),
                 fit_of(random, call, twins, Fault::breakdown), fit_of(random, call, sum, Fault::breakdown),
                 fit_of(random, call, good, Fault::none)});
  }
}

// The rounding errors of equal terms add up, where others would cancel.
TEST_P(Rank, AnInterceptBesideAllIndicatorsOrAnotherConstant) {
  for (const Index m : {100, 1000, 30000}) {
    const Call call = random.pick<Call>({{.routine = Routine::gels, .form = Form::tall},
                                         {.routine = Routine::gels, .form = Form::wide, .op = Op::adjoint}});
    const auto fit = [&](Fault fault, const std::function<double(Index, Index)>& entry) {
      return fit_of(random, call,
                    weighted(Dense(m, 4, 1), [&](Index i, Index j) { return j == 0 ? 1 : entry(i, j); }),
                    fault);
    };
    check_stack(random, call,
                {fit(Fault::breakdown, [](Index i, Index j) { return i % 3 == j - 1; }),
                 fit(Fault::none, [](Index i, Index j) { return i % 4 == j; }),
                 fit(Fault::breakdown, [](Index i, Index j) { return j == 3 ? 0.7 : i % 3 == j; })});
  }
}

// Kahan's triangle, whose diagonal hides its least singular value.
TEST_P(Rank, ANearlyZeroValueIsFoundWhereTheDiagonalHidesIt) {
  const Call call{.routine = Routine::gels, .form = Form::tall};
  const double c = is_single(precision()) ? 0.125 : 0.25;
  const Dense a = weighted(Dense(210, 200, 1), [&](Index i, Index j) {
    const double s = std::pow(1 - c * c, number(i) / 2);
    return i == j ? s : (i < j ? -c * s : 0);
  });
  const Member member = fit_of(random, call, a, Fault::breakdown);
  check_stack(random, call, {member, member});
}

TEST_P(Rank, TheToleranceDecides) {
  const auto pair = [](double corner, Fault fault) {
    return member_of({.a = Dense::from_rows({{1, 1}, {0, corner}, {0, 0}}),
                      .b = Dense::from_rows({{2}, {corner}, {3}}),
                      .fault = fault});
  };
  Call call{.routine = Routine::gels, .form = Form::tall, .gels = {0x1p-8}};
  check_stack(random, call, {pair(0x1p-12, Fault::breakdown), pair(0x1p-2, Fault::none)});
  // With 0, only an exact zero counts.
  call.gels = {0};
  check_stack(random, call, {pair(0x1p-100, Fault::none), pair(0, Fault::breakdown)});
}

}  // namespace
}  // namespace tegula::test
