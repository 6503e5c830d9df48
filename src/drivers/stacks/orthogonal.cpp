// QR, least squares and the SVD on stacks.
#include <cmath>

#include "src/algorithms/qr.hpp"
#include "src/drivers/stacks/drive.hpp"
#include "tegula/svd.hpp"

namespace tegula {
namespace {

/// The vectors are the rows of `vh`, or else columns. A member that has none may have any size.
void check_vectors(AnyStack& stack, Index k, Index length, bool are_rows) {
  const matrix::Member own = stack[k];
  const Index vectors = are_rows ? own.rows : own.cols;
  stack.keep(vectors == 0 ? 0 : own.rows, vectors == 0 ? 0 : own.cols);
  if (vectors == 0) return;
  StackCall::require_size(stack, k, are_rows ? vectors : length, are_rows ? length : vectors);
  if (vectors > length)
    stack.refuse(k,
                 text("has ", vectors, are_rows ? " rows" : " columns", ", but may have at most ", length));
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
void geqrf(const StackView<T>& a, const StackView<T>& tau) {
  static_cast<void>(drive_stack<T>("geqrf", [&](StackCall& call) {
    const AnyStack& qr = call.take("a", a);
    AnyStack& taus = call.take("tau", tau);
    call.for_each_member(
        [&](Index k) { StackCall::require_vector(taus, k, std::min(qr[k].rows, qr[k].cols)); });
    return call.run(
        {{Routine::geqrf}, {}, always_successful([&](Index k) { geqrf(a[k], vector_at(tau, k)); })});
  }));
}

template <Scalar T>
void ungqr(Index k, const StackView<T>& a, const InputStack<T>& tau) {
  static_cast<void>(drive_stack<T>("ungqr", [&](StackCall& call) {
    const AnyStack& q = call.take("a", a);
    AnyStack& taus = call.take("tau", tau);
    call.for_each_member([&](Index member) {
      const matrix::Member own = q[member];
      if (own.cols > own.rows)
        q.refuse(member, text("is ", own.rows, " x ", own.cols, ", but must not be wide"));
      if (k < 0 || k > own.cols)
        call.refuse("k", "is ", k, ", but must be from 0 to ", own.cols, matrix::in_member(member));
      StackCall::require_vector(taus, member, k);
    });
    return call.run({{Routine::ungqr}, {}, always_successful([&](Index member) {
                       ungqr(k, a[member], vector_at(tau, member));
                     })});
  }));
}

template <Scalar T>
StackStatus gels(Op op, const StackView<T>& a, const StackView<T>& b, const GelsOptions& options) {
  return drive_stack<T>("gels", [&](StackCall& call) {
    call.require_at_most("op", op, Op::adjoint);
    const double tolerance = options.tolerance.value_or(0);
    if (std::isnan(tolerance) || tolerance < 0 || tolerance >= 1)
      call.refuse("tolerance", "is ", tolerance, ", but must be at least 0 and less than 1");
    const AnyStack& given = call.take("a", a);
    const AnyStack& both = call.take("b", b);
    call.for_each_member(
        [&](Index k) { StackCall::require_rows(both, k, std::max(given[k].rows, given[k].cols)); });
    const auto choose_rank_test = [&](StackCall::Request& request, runtime::Extent size) {
      const auto [n, m] = std::minmax(size.rows, size.cols);
      const algorithms::RankTest test =
          options.tolerance ? algorithms::RankTest{tolerance} : algorithms::default_rank_test<T>(m, n);
      request.tolerance = test.tolerance;
      request.suspicion = test.suspicion.value_or(test.tolerance);
    };
    return call.run({.request = {.routine = Routine::gels, .op = op},
                     .failure = Outcome::rank_deficient,
                     .singly = [&](Index k) { return gels(op, a[k], b[k], options); },
                     .adapt = choose_rank_test});
  });
}

template <Scalar T>
StackStatus gesvd(const InputStack<T>& a, const StackView<Real<T>>& s, const StackView<T>& u,
                  const StackView<T>& vh) {
  return drive_stack<T>("gesvd", [&](StackCall& call) {
    const AnyStack& given = call.take("a", a);
    AnyStack& values = call.take("s", s);
    AnyStack& left = u.count() == 0 ? call.take_nothing("u") : call.take("u", u);
    AnyStack& right = vh.count() == 0 ? call.take_nothing("vh") : call.take("vh", vh);
    call.for_each_member([&](Index k) {
      StackCall::require_vector(values, k, std::min(given[k].rows, given[k].cols));
      check_vectors(left, k, given[k].rows, false);
      check_vectors(right, k, given[k].cols, true);
    });
    const auto singly = [&](Index k) {
      const auto own = [&](const StackView<T>& vectors) {
        return vectors.count() == 0 ? MatrixView<T>() : vectors[k];
      };
      return gesvd(a[k], vector_at(s, k), own(u), own(vh));
    };
    return call.run({{Routine::gesvd}, Outcome::not_finite, singly});
  });
}

template <Scalar T>
StackStatus gesvd(const StackView<const T>& a, const StackView<Real<T>>& s) {
  return gesvd<T>(a, s, {}, {});
}

#define INSTANTIATE(T)                                                                             \
  template void geqrf(const StackView<T>&, const StackView<T>&);                                   \
  template void ungqr(Index, const StackView<T>&, const InputStack<T>&);                           \
  template StackStatus gels(Op, const StackView<T>&, const StackView<T>&, const GelsOptions&);     \
  template StackStatus gesvd(const InputStack<T>&, const StackView<Real<T>>&, const StackView<T>&, \
                             const StackView<T>&);                                                 \
  template StackStatus gesvd(const StackView<const T>&, const StackView<Real<T>>&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
