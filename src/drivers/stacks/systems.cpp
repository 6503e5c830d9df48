// Cholesky, LU and triangular systems on stacks.
#include "src/drivers/stacks/drive.hpp"
#include "tegula/blas.hpp"
#include "tegula/cholesky.hpp"
#include "tegula/lu.hpp"

namespace tegula {
namespace {

/// Checks that each A is square, and that the others match it. They may be null.
void check_system(const StackCall& call, const AnyStack& a, AnyStack* pivots, const AnyStack* b) {
  call.for_each_member([&](Index k) {
    const Index n = StackCall::require_square(a, k);
    if (pivots != nullptr) StackCall::require_vector(*pivots, k, n);
    if (b != nullptr) StackCall::require_rows(*b, k, n);
  });
}

/// `b` may be null.
template <Scalar T, class A>
StackStatus run_cholesky(const char* name, Routine routine, Uplo uplo, const StackView<A>& a,
                         const StackView<T>* b, Outcome failure, const std::function<Status(Index)>& singly) {
  return drive_stack<T>(name, [&](StackCall& call) {
    call.require_at_most("uplo", uplo, Uplo::upper);
    const AnyStack& triangles = call.take("a", a);
    check_system(call, triangles, nullptr, b != nullptr ? &call.take("b", *b) : nullptr);
    return call.run({{.routine = routine, .uplo = uplo}, failure, singly});
  });
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
StackStatus potrf(Uplo uplo, const StackView<T>& a) {
  return run_cholesky<T>("potrf", Routine::potrf, uplo, a, nullptr, Outcome::not_positive_definite,
                         [&](Index k) { return potrf(uplo, a[k]); });
}

template <Scalar T>
void potrs(Uplo uplo, const InputStack<T>& a, const StackView<T>& b) {
  static_cast<void>(run_cholesky("potrs", Routine::potrs, uplo, a, &b, {},
                                 always_successful([&](Index k) { potrs(uplo, a[k], b[k]); })));
}

template <Scalar T>
StackStatus posv(Uplo uplo, const StackView<T>& a, const StackView<T>& b) {
  return run_cholesky("posv", Routine::posv, uplo, a, &b, Outcome::not_positive_definite,
                      [&](Index k) { return posv(uplo, a[k], b[k]); });
}

template <Scalar T>
StackStatus potri(Uplo uplo, const StackView<T>& a) {
  return run_cholesky<T>("potri", Routine::potri, uplo, a, nullptr, Outcome::singular,
                         [&](Index k) { return potri(uplo, a[k]); });
}

template <Scalar T>
StackStatus getrf(const StackView<T>& a, const StackView<Index>& pivots) {
  return drive_stack<T>("getrf", [&](StackCall& call) {
    const AnyStack& lu = call.take("a", a);
    AnyStack& p = call.take("pivots", pivots);
    call.for_each_member([&](Index k) { StackCall::require_vector(p, k, std::min(lu[k].rows, lu[k].cols)); });
    return call.run(
        {{Routine::getrf}, Outcome::singular, [&](Index k) { return getrf(a[k], vector_at(pivots, k)); }});
  });
}

template <Scalar T>
void getrs(Op op, const InputStack<T>& a, const StackView<const Index>& pivots, const StackView<T>& b) {
  static_cast<void>(drive_stack<T>("getrs", [&](StackCall& call) {
    call.require_at_most("op", op, Op::adjoint);
    const AnyStack& lu = call.take("a", a);
    AnyStack& p = call.take("pivots", pivots);
    check_system(call, lu, &p, &call.take("b", b));
    return call.run(
        {.request = {.routine = Routine::getrs, .op = op},
         .singly = always_successful([&](Index k) { getrs(op, a[k], vector_at(pivots, k), b[k]); }),
         .pivots = &p});
  }));
}

template <Scalar T>
StackStatus gesv(const StackView<T>& a, const StackView<Index>& pivots, const StackView<T>& b) {
  return drive_stack<T>("gesv", [&](StackCall& call) {
    const AnyStack& lu = call.take("a", a);
    AnyStack& p = call.take("pivots", pivots);
    check_system(call, lu, &p, &call.take("b", b));
    return call.run({{Routine::gesv}, Outcome::singular, [&](Index k) {
                       return gesv(a[k], vector_at(pivots, k), b[k]);
                     }});
  });
}

template <Scalar T>
StackStatus getri(const StackView<T>& a, const StackView<const Index>& pivots) {
  return drive_stack<T>("getri", [&](StackCall& call) {
    const AnyStack& lu = call.take("a", a);
    AnyStack& p = call.take("pivots", pivots);
    check_system(call, lu, &p, nullptr);
    return call.run({.request = {Routine::getri},
                     .failure = Outcome::singular,
                     .singly = [&](Index k) { return getri(a[k], vector_at(pivots, k)); },
                     .pivots = &p});
  });
}

template <Scalar T>
void trsm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const InputStack<T>& a,
          const StackView<T>& b) {
  static_cast<void>(drive_stack<T>("trsm", [&](StackCall& call) {
    call.require_at_most("side", side, Side::right);
    call.require_at_most("uplo", uplo, Uplo::upper);
    call.require_at_most("op", op, Op::adjoint);
    call.require_at_most("diag", diag, Diag::unit);
    const AnyStack& triangles = call.take("a", a);
    const AnyStack& x = call.take("b", b);
    call.for_each_member([&](Index k) {
      const Index n = StackCall::require_square(triangles, k);
      StackCall::require_size(x, k, side == Side::left ? n : x[k].rows, side == Side::left ? x[k].cols : n);
    });
    return call.run(
        {.request = {Routine::trsm, uplo, op, side, diag, static_cast<std::complex<double>>(alpha)},
         .singly = always_successful([&](Index k) { trsm(side, uplo, op, diag, alpha, a[k], b[k]); })});
  }));
}

#define INSTANTIATE(T)                                                                               \
  template StackStatus potrf(Uplo, const StackView<T>&);                                             \
  template void potrs(Uplo, const InputStack<T>&, const StackView<T>&);                              \
  template StackStatus posv(Uplo, const StackView<T>&, const StackView<T>&);                         \
  template StackStatus potri(Uplo, const StackView<T>&);                                             \
  template StackStatus getrf(const StackView<T>&, const StackView<Index>&);                          \
  template void getrs(Op, const InputStack<T>&, const StackView<const Index>&, const StackView<T>&); \
  template StackStatus gesv(const StackView<T>&, const StackView<Index>&, const StackView<T>&);      \
  template StackStatus getri(const StackView<T>&, const StackView<const Index>&);                    \
  template void trsm(Side, Uplo, Op, Diag, Value<T>, const InputStack<T>&, const StackView<T>&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
