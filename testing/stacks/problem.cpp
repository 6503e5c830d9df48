#include "testing/stacks/problem.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <utility>

#include "testing/support/orthogonal.hpp"

namespace tegula::test {

using enum Routine;

namespace {

bool is_cholesky(Routine routine) { return is_among(routine, {potrf, potrs, posv, potri}); }

/// Replaces each call with one for each value of the field.
template <class T>
void vary(std::vector<Call>& calls, T Call::*field, std::initializer_list<std::type_identity_t<T>> values) {
  std::vector<Call> all;
  for (Call call : calls) {
    for (const T& value : values) {
      call.*field = value;
      all.push_back(call);
    }
  }
  calls = std::move(all);
}

}  // namespace

const char* name_of(Routine routine) {
  constexpr std::array names{"potrf", "potrs", "posv",  "potri", "getrf", "getrs", "gesv", "getri",
                             "trsm",  "geqrf", "ungqr", "gels",  "gesvd", "heevd", "hegvd"};
  return names[static_cast<std::size_t>(routine)];
}

bool is_among(Routine routine, std::initializer_list<Routine> routines) {
  return std::find(routines.begin(), routines.end(), routine) != routines.end();
}

bool has_b(Routine routine) { return is_among(routine, {potrs, posv, getrs, gesv, trsm, gels, hegvd}); }
bool takes_factors(Routine routine) { return is_among(routine, {potrs, potri, getrs, getri, ungqr}); }
bool is_eigensolver(Routine routine) { return routine == heevd || routine == hegvd; }

std::string text(const Call& call) {
  const Routine routine = call.routine;
  constexpr std::array extents{"none", "some", "thin", "full"};
  constexpr std::array vectors{"no vectors", "vectors", "vectors in place"};
  std::ostringstream out;
  out << name_of(routine);
  if (stored_part(call) != Part::all) out << (call.uplo == Uplo::lower ? ", lower" : ", upper");
  if (is_among(routine, {getrs, trsm, gels}))
    out << ", op "
        << "NTC"[static_cast<int>(call.op)];
  if (routine == trsm) {
    out << (call.side == Side::left ? ", left" : ", right") << (call.diag == Diag::unit ? ", unit" : "")
        << ", alpha " << call.alpha;
  }
  if (routine == ungqr) out << ", " << call.reflectors << " reflectors";
  if (routine == gesvd) {
    out << ", u " << extents[static_cast<int>(call.u)] << ", vh " << extents[static_cast<int>(call.vh)];
  }
  if (routine == hegvd) out << ", pencil " << static_cast<int>(call.pencil);
  if (is_eigensolver(routine)) out << ", " << vectors[static_cast<int>(call.vectors)];
  if (const auto* range = std::get_if<IndexRange>(&call.eigen.subset)) {
    out << ", indices [" << range->begin << ", " << range->end << ")";
  }
  return out.str();
}

std::vector<Call> variants(Routine routine, Precision precision, Index order) {
  std::vector<Call> calls = {{.routine = routine}};
  if (stored_part(calls.front()) != Part::all) vary(calls, &Call::uplo, {Uplo::lower, Uplo::upper});
  if (is_among(routine, {getrs, trsm, gels})) vary(calls, &Call::op, {Op::none, Op::transpose, Op::adjoint});
  if (is_among(routine, {getrf, geqrf, gels, gesvd})) {
    vary(calls, &Call::form, {Form::square, Form::tall, Form::wide});
  }
  if (routine == trsm) {
    vary(calls, &Call::side, {Side::left, Side::right});
    vary(calls, &Call::diag, {Diag::non_unit, Diag::unit});
    vary(calls, &Call::alpha, {1.0, Complex(-0.75, is_real(precision) ? 0 : 0.5)});
    calls.push_back({.routine = trsm, .alpha = 0});
  }
  if (routine == ungqr) {
    vary(calls, &Call::form, {Form::square, Form::tall});
    vary(calls, &Call::reflectors, {order, std::max<Index>(order - 1, 0), order / 2});
    calls.push_back({.routine = ungqr, .form = Form::tall});
  }
  if (routine == gesvd) {
    vary(calls, &Call::u, {Extent::none, Extent::some, Extent::thin, Extent::full});
    vary(calls, &Call::vh, {Extent::none, Extent::some, Extent::thin, Extent::full});
  }
  if (routine == hegvd) vary(calls, &Call::pencil, {Pencil::ax_bx, Pencil::abx, Pencil::bax});
  if (is_eigensolver(routine)) {
    vary(calls, &Call::vectors, {Vectors::none, Vectors::apart, Vectors::in_place});
    vary(calls, &Call::eigen, {{}, {IndexRange{0, (order + 3) / 4}}, {IndexRange{order / 3, order}}});
    calls.push_back({.routine = routine, .eigen = {IndexRange{order / 2, order / 2}}});
  }
  return calls;
}

Part stored_part(const Call& call) {
  const bool is_triangle = is_cholesky(call.routine) || is_eigensolver(call.routine) || call.routine == trsm;
  return is_triangle ? part_of(call.uplo) : Part::all;
}

IndexRange wanted(const Call& call, Index order) {
  const auto* range = std::get_if<IndexRange>(&call.eigen.subset);
  return range != nullptr ? *range : IndexRange{0, order};
}

Shape shape_of(Form form, Index order, Index excess) {
  return {order + (form == Form::tall ? excess : 0), order + (form == Form::wide ? excess : 0)};
}

Dense typical_matrix(Random& random, const Call& call, Shape shape) {
  if (is_cholesky(call.routine)) return random.positive_definite(shape.rows);
  if (is_eigensolver(call.routine)) return random.hermitian(shape.rows);
  if (call.routine == trsm) return random.triangular(shape.rows, call.uplo, call.diag);
  Dense a = random.matrix(shape.rows, shape.cols);
  if (call.routine != gels) return a;
  // This makes it well conditioned, and leaves no doubt about the signs in R.
  const double shift = 2 * std::sqrt(static_cast<double>(std::max(shape.rows, shape.cols))) + 2;
  for (Index i = 0; i < std::min(shape.rows, shape.cols); ++i) a(i, i) += random.pick({-shift, shift});
  return rounded(random.precision(), std::move(a));
}

Problem problem_of(Random& random, const Call& call, Dense a, Index sides) {
  const Precision precision = random.precision();
  const Routine routine = call.routine;
  Problem problem{.a = std::move(a)};
  const Index m = problem.a.rows();
  const Index n = problem.a.cols();
  if (routine == hegvd) {
    problem.b = random.positive_definite(n);
  } else if (has_b(routine)) {
    const Index rows = call.op == Op::none ? m : n;
    problem.b = call.side == Side::left ? random.matrix(rows, sides) : random.matrix(sides, rows);
  }
  if (routine == potrs || routine == potri) {
    problem.factors = rounded(precision, lapack_cholesky(call.uplo, problem.a));
  } else if (routine == getrs || routine == getri) {
    const LuFactors factors = lapack_lu(problem.a);
    problem.factors = rounded(precision, factors.lu);
    problem.pivots = column(n, [&](Index i) { return static_cast<double>(factors.pivots[i]); });
  } else if (routine == ungqr) {
    const QrFactors factors = lapack_geqrf(problem.a.block(0, 0, m, call.reflectors));
    problem.factors = rounded(precision, factors.qr);
    problem.tau = rounded(precision, factors.tau);
  }
  return problem;
}

std::vector<Fault> faults_of(Routine routine) {
  std::vector faults{Fault::nan_in_a, Fault::infinity_in_a};
  if (has_b(routine)) faults.push_back(Fault::nan_in_b);
  if (!is_among(routine, {geqrf, ungqr, gesvd, heevd})) faults.push_back(Fault::breakdown);
  if (is_among(routine, {gels, gesvd, heevd})) faults.push_back(Fault::overflow);
  return faults;
}

Problem spoiled(Random& random, const Call& call, Problem problem, Fault fault) {
  const Routine routine = call.routine;
  const int largest = max_exponent(random.precision());
  Dense& a = takes_factors(routine) ? problem.factors : problem.a;
  const Index later = 1 + random.below(std::min(a.rows(), a.cols()) - 1);
  const Index earlier = random.below(later);
  const auto spoil = [&](Dense& matrix, double value) {
    if (stored_part(call) != Part::upper) matrix(later, earlier) = value;
    if (stored_part(call) == Part::upper) matrix(earlier, later) = value;
  };
  problem.fault = fault;
  if (fault == Fault::nan_in_a) {
    spoil(a, not_a_number);
  } else if (fault == Fault::infinity_in_a) {
    spoil(a, random.pick({infinity, -infinity}));
  } else if (fault == Fault::nan_in_b && routine == hegvd) {
    spoil(problem.b, not_a_number);
  } else if (fault == Fault::nan_in_b) {
    problem.b.entries()[random.below(std::ssize(problem.b.entries()))] = not_a_number;
  } else if (fault == Fault::overflow && routine == gels) {
    a = shifted(a, -largest * 2 / 3);
    problem.b = shifted(problem.b, largest * 2 / 3);
  } else if (fault == Fault::overflow) {
    a = shifted(Dense(a.rows(), a.cols(), 1.5), largest);
  } else if (is_among(routine, {potrf, posv, hegvd})) {
    (routine == hegvd ? problem.b : a)(later, later) = -1;
  } else if (routine == gels && a.cols() > a.rows()) {
    for (Index j = 0; j < a.cols(); ++j) a(later, j) = a(earlier, j);
  } else if (is_among(routine, {getrf, gesv, gels})) {
    for (Index i = 0; i < a.rows(); ++i) a(i, later) = routine == gels ? a(i, earlier) : 0;
  } else {
    a(later, later) = a(earlier, earlier) = 0;
  }
  return problem;
}

Member member_of(Problem problem, int exponent) {
  return {std::make_shared<const Problem>(std::move(problem)), exponent};
}

}  // namespace tegula::test
