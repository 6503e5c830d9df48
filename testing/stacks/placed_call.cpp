#include "testing/stacks/placed_call.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace tegula::test {
namespace {

/// A with a part of it, from this row on, times 2 to the exponent.
Dense scaled(Dense a, int exponent, Part part = Part::all, Index first_row = 0) {
  if (exponent == 0) return a;
  // The whole power need not be a number.
  const double half = std::ldexp(1.0, exponent / 2);
  const double rest = std::ldexp(1.0, exponent - exponent / 2);
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = first_row; i < a.rows(); ++i) {
      if (contains(part, i, j)) a(i, j) = a(i, j) * half * rest;
    }
  }
  return a;
}

Index vector_count(Extent extent, Index thin, Index full) {
  if (extent == Extent::none) return 0;
  if (extent == Extent::some) return (thin + 2) / 3;
  return extent == Extent::thin ? thin : full;
}

/// The arguments of a routine on stacks, or of that on one matrix.
template <class Matrix, class Scalars, class Reals, class Pivots>
struct Views {
  Matrix a, b, z, vh;
  Scalars tau;
  Reals values;
  Pivots pivots;
};

template <class Result, class Arguments>
Result dispatch(const Call& call, const Arguments& views) {
  const auto& [a, b, z, vh, tau, w, pivots] = views;
  const bool has_vectors = call.vectors != Vectors::none;
  switch (call.routine) {
    case Routine::potrf:
      return potrf(call.uplo, a);
    case Routine::potrs:
      potrs(call.uplo, a, b);
      break;
    case Routine::posv:
      return posv(call.uplo, a, b);
    case Routine::potri:
      return potri(call.uplo, a);
    case Routine::getrf:
      return getrf(a, pivots);
    case Routine::getrs:
      getrs(call.op, a, pivots, b);
      break;
    case Routine::gesv:
      return gesv(a, pivots, b);
    case Routine::getri:
      return getri(a, pivots);
    case Routine::trsm:
      trsm(call.side, call.uplo, call.op, call.diag, Number{call.alpha}, a, b);
      break;
    case Routine::geqrf:
      geqrf(a, tau);
      break;
    case Routine::ungqr:
      ungqr(call.reflectors, a, tau);
      break;
    case Routine::gels:
      return gels(call.op, a, b, call.gels);
    case Routine::gesvd:
      return call.u == Extent::none && call.vh == Extent::none ? gesvd(a, w) : gesvd(a, w, z, vh);
    case Routine::heevd:
      return has_vectors ? heevd(call.uplo, a, w, z, call.eigen) : heevd(call.uplo, a, w, call.eigen);
    case Routine::hegvd:
      return has_vectors ? hegvd(call.pencil, call.uplo, a, b, w, z, call.eigen)
                         : hegvd(call.pencil, call.uplo, a, b, w, call.eigen);
  }
  return {};
}

template <class T>
MatrixView<T> matrix_in(const Outline& outline, Index member) {
  return outline.count == 0 ? MatrixView<T>() : outline.view<T>()[member];
}

template <class T>
std::span<T> vector_in(const Outline& outline, Index member) {
  const MatrixView<T> column = matrix_in<T>(outline, member);
  return {column.data(), static_cast<std::size_t>(column.rows())};
}

}  // namespace

std::vector<Argument> arguments_of(const Call& call) {
  using enum Routine;
  const Routine routine = call.routine;
  std::vector arguments{Argument::a};
  const auto add_if = [&](bool condition, Argument argument) {
    if (condition) arguments.push_back(argument);
  };
  add_if(has_b(routine), Argument::b);
  add_if(is_among(routine, {getrf, getrs, gesv, getri}), Argument::pivots);
  add_if(routine == geqrf || routine == ungqr, Argument::tau);
  add_if(routine == gesvd || is_eigensolver(routine), Argument::values);
  add_if(is_eigensolver(routine) && call.vectors == Vectors::apart, Argument::z);
  add_if(routine == gesvd && call.u != Extent::none, Argument::z);
  add_if(routine == gesvd && call.vh != Extent::none, Argument::vh);
  return arguments;
}

const char* name_of(Argument argument, Routine routine) {
  const bool is_svd = routine == Routine::gesvd;
  return ByArgument<const char*>{
      {"a", "b", "pivots", "tau", is_svd ? "s" : "w", is_svd ? "u" : "z", "vh"}}[argument];
}

bool is_input(Argument argument, const Call& call) {
  using enum Routine;
  if (argument == Argument::a) {
    return is_among(call.routine, {potrs, getrs, trsm, gesvd, heevd, hegvd}) &&
           call.vectors != Vectors::in_place;
  }
  return (argument == Argument::pivots || argument == Argument::tau) && takes_factors(call.routine);
}

bool is_vector(Argument argument) {
  return argument == Argument::pivots || argument == Argument::tau || argument == Argument::values;
}

StackStatus call_on_stacks(Precision precision, const Call& call, const ByArgument<Outline>& outlines) {
  using enum Argument;
  return with_type(precision, [&]<class T>(T) {
    const Views<StackView<T>, StackView<T>, StackView<Real<T>>, StackView<Index>> views{
        outlines[a].view<T>(),         outlines[b].view<T>(),   outlines[z].view<T>(),
        outlines[vh].view<T>(),        outlines[tau].view<T>(), outlines[values].view<Real<T>>(),
        outlines[pivots].view<Index>()};
    return dispatch<StackStatus>(call, views);
  });
}

PlacedCall::PlacedCall(Random& random, const Call& call, std::vector<Member> members, const Storage& storage)
    : precision_(random.precision()),
      call_(call),
      members_(std::move(members)),
      z_is_all_of_a_(random.below(2) == 0) {
  const bool is_packed = storage.arrangement == Arrangement::packed;
  // In half of the calls, all arguments lie in one memory.
  Storage common = storage;
  if (random.below(2) == 0) {
    const std::vector<Memory> kinds = memory_kinds();
    common.memory = storage.memory.value_or(kinds[random.below(std::ssize(kinds))]);
    if (!gpus().empty()) common.device = storage.device.value_or(gpus()[random.below(std::ssize(gpus()))]);
  }
  for (const Argument argument : arguments_of(call)) {
    const Index surplus = is_packed ? 0 : random.pick({0, 0, 2});
    std::vector<Shape> shapes;
    for (const Member& member : members_) {
      Shape& shape = shapes.emplace_back(needed(argument, *member.problem));
      if (is_vector(argument)) shape.rows += surplus;
      if (argument == Argument::z && is_eigensolver(call.routine)) shape.cols += surplus;
    }
    std::optional<Precision> entries = argument == Argument::values ? real_part(precision_) : precision_;
    if (argument == Argument::pivots) entries.reset();
    Storage own = common;
    own.broadcast = storage.broadcast && is_input(argument, call);
    stacks_[argument] = PlacedStack(random, entries, shapes, is_vector(argument), own);
  }
  const Complex junk(0, random.pick({0.0, 0.25, not_a_number}));
  for (Index k = 0; k < std::ssize(members_); ++k) write(k, junk);
  for (const PlacedStack& stack : stacks_.all) stack.upload();
}

Shape PlacedCall::needed(Argument argument, const Problem& problem) const {
  const Index m = problem.a.rows();
  const Index n = problem.a.cols();
  const Index least = std::min(m, n);
  const IndexRange range = wanted(call_, least);
  switch (argument) {
    case Argument::a:
      return {m, n};
    case Argument::b:
      return {call_.routine == Routine::gels ? std::max(m, n) : problem.b.rows(), problem.b.cols()};
    case Argument::pivots:
      return {least, 1};
    case Argument::tau:
      return {call_.routine == Routine::ungqr ? call_.reflectors : least, 1};
    case Argument::values:
      return {range.end - range.begin, 1};
    case Argument::z:
      if (call_.routine == Routine::gesvd) return {m, vector_count(call_.u, least, m)};
      return {m, call_.vectors == Vectors::none ? 0 : range.end - range.begin};
    case Argument::vh:
      return {vector_count(call_.vh, least, n), n};
  }
  return {};
}

/// `junk` is added to a Hermitian matrix's diagonal, whose imaginary part does not count.
void PlacedCall::write(Index member, Complex junk) {
  using enum Routine;
  const Routine routine = call_.routine;
  const Problem& problem = *members_[member].problem;
  const int exponent = members_[member].exponent;
  PlacedStack& a = stacks_[Argument::a];
  if (call_.alpha == 0.0) return;  // trsm then reads nothing

  if (routine == potrs || routine == potri) {
    a.write(member, scaled(problem.factors, exponent / 2), stored_part(call_));
  } else if (routine == getrs || routine == getri) {
    a.write(member, scaled(problem.factors, exponent, Part::upper));
    stacks_[Argument::pivots].write(member, problem.pivots);
  } else if (routine == ungqr) {
    a.write(member, problem.factors, Part::lower, Diag::unit);
    stacks_[Argument::tau].write(member, problem.tau);
  } else {
    Dense values = scaled(problem.a, call_.diag == Diag::unit ? 0 : exponent);
    if (is_among(routine, {potrf, posv, heevd})) {
      for (Index i = 0; i < values.rows(); ++i) values(i, i) += junk;
    }
    a.write(member, values, stored_part(call_), call_.diag);
  }

  if (routine == hegvd) {
    stacks_[Argument::b].write(member, problem.b, stored_part(call_));
  } else if (has_b(routine)) {
    stacks_[Argument::b].write(member, scaled(problem.b, exponent));
  }
}

ByArgument<Outline> PlacedCall::outlines() const {
  ByArgument<Outline> all;
  for (const Argument argument : arguments_of(call_)) all[argument] = stacks_[argument].outline();
  if (call_.vectors == Vectors::in_place) {
    all[Argument::z] = all[Argument::a];
    for (Outline::Matrix& z : all[Argument::z].members) {
      const IndexRange range = wanted(call_, z.rows);
      if (!z_is_all_of_a_) z.cols = range.end - range.begin;
    }
  }
  return all;
}

std::string PlacedCall::description() const {
  std::string words = text(call_) + "; " + std::to_string(members_.size()) + " members";
  for (const Argument argument : arguments_of(call_)) {
    words += std::string("\n  ") + name_of(argument, call_.routine) + ": " + stacks_[argument].description();
  }
  return words;
}

Status PlacedCall::single_status(Index member) const {
  using enum Argument;
  const ByArgument<Outline> all = outlines();
  const Status status = with_type(precision_, [&]<class T>(T) {
    const Views<MatrixView<T>, std::span<T>, std::span<Real<T>>, std::span<Index>> views{
        matrix_in<T>(all[a], member),         matrix_in<T>(all[b], member),
        matrix_in<T>(all[z], member),         matrix_in<T>(all[vh], member),
        vector_in<T>(all[tau], member),       vector_in<Real<T>>(all[values], member),
        vector_in<Index>(all[pivots], member)};
    return dispatch<Status>(call_, views);
  });
  for (const PlacedStack& stack : stacks_.all) stack.upload();
  return status;
}

void PlacedCall::download() {
  for (PlacedStack& stack : stacks_.all) stack.download();
}

Results PlacedCall::take(Index member, Status status) {
  using enum Routine;
  const Routine routine = call_.routine;
  const Problem& problem = *members_[member].problem;
  const int exponent = members_[member].exponent;
  const Part triangle = stored_part(call_);
  const auto from = [&](Argument argument, Part part = Part::all) {
    const Shape shape = needed(argument, problem);
    if (shape.rows * shape.cols == 0) return Dense(shape.rows, shape.cols);
    const bool is_in_a = argument == Argument::z && call_.vectors == Vectors::in_place;
    return stacks_[is_in_a ? Argument::a : argument].take(member, shape, part);
  };
  const bool is_wide = problem.a.cols() > problem.a.rows();

  Results results{.status = status};
  if (routine == potrf || routine == posv) results.a = scaled(from(Argument::a, triangle), -exponent / 2);
  if (is_among(routine, {getrf, gesv, geqrf, gels})) {
    results.a = scaled(from(Argument::a), -exponent, routine == gels && is_wide ? Part::lower : Part::upper);
  }
  if (routine == getrf || routine == gesv) results.pivots = from(Argument::pivots);
  if (routine == geqrf) results.tau = from(Argument::tau);
  if (routine == ungqr) results.a = from(Argument::a);
  if (routine == hegvd) results.b = from(Argument::b, triangle);

  const bool has_values = routine == gesvd || is_eigensolver(routine);
  const bool is_written = status.ok() || (has_values && problem.fault == Fault::overflow);
  if (!is_written) return results;
  if (routine == potri || routine == getri) results.a = scaled(from(Argument::a, triangle), exponent);
  if (is_among(routine, {potrs, posv, getrs, gesv, trsm})) {
    results.b = scaled(from(Argument::b), call_.diag == Diag::unit ? -exponent : 0);
  }
  if (routine == gels) {
    const Index unknowns = call_.op == Op::none ? problem.a.cols() : problem.a.rows();
    results.b = scaled(from(Argument::b), -exponent, Part::all, unknowns);
  }
  if (has_values) {
    results.values = scaled(from(Argument::values), -exponent);
    results.z = from(Argument::z);
  }
  if (routine == gesvd) results.vh = from(Argument::vh);
  return results;
}

void PlacedCall::expect_rest_unchanged() const {
  for (const Argument argument : arguments_of(call_)) {
    const std::string where = stacks_[argument].stray_change();
    EXPECT_TRUE(where.empty()) << "'" << name_of(argument, call_.routine) << "' has changed at " << where;
  }
}

}  // namespace tegula::test
