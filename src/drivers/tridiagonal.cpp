#include "tegula/tridiagonal.hpp"

#include "src/algorithms/eigen.hpp"
#include "src/drivers/operands.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

Index one_less(Index n) { return std::max<Index>(n - 1, 0); }

/// `q` is where the reflectors go, if they are kept.
template <Scalar T>
Pending<Status> reduce_in_two_stages(Call& call, Block<T> a, Block<Real<T>> d, Block<Real<T>> e,
                                     std::optional<algorithms::Reflectors<T>> q = {}) {
  const auto schedule = schedule_eigen(call.facts(), a, {.n = a.rows(), .stages = Stages::two});
  algorithms::hetrd_2stage(call.begin(schedule), schedule.eigen, a, d, e, q, call.info());
  return call.end(Outcome::not_finite);
}

/// unmtr and unmtr_2stage.
template <Scalar T>
void multiply(Stages stages, Side side, Uplo uplo, Op op, In<T> a, InVector<T> tau, Out<T> c) {
  drive<T>(stages == Stages::one ? "unmtr" : "unmtr_2stage", [&](Call& call) {
    const char* const name = stages == Stages::one ? "a" : "q";
    call.require_legal("side", side);
    call.require_legal("uplo", uplo);
    call.require_legal("op", op);
    const Block<T> v = call.require_square(name, call.input(name, a));
    const Block<T> taus = call.input("tau", tau, one_less(v.rows()));
    const auto [target, is_adjoint] = as_left_product(call, side, op, v.rows(), call.output("c", c));
    const auto schedule =
        schedule_eigen(call.facts(), {v, TileShape::columns},
                       {.n = v.rows(), .stages = stages, .applied_columns = target.cols()}, {target});
    algorithms::apply_q<T>(call.begin(schedule), schedule.eigen, uplo, is_adjoint, {v, taus}, target);
    call.end();
  });
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
Returned<Status> hetrd(Uplo uplo, Out<T> a, OutReals<T> d, OutReals<T> e, OutVector<T> tau) {
  return drive<T>("hetrd", [&](Call& call) {
    const Block<T> matrix = call.output("a", a);
    const Index n = call.require_triangle(uplo, matrix).rows();
    const Block<Real<T>> diagonal = call.output("d", d, n);
    const Block<Real<T>> off_diagonal = call.output("e", e, one_less(n));
    const Block<T> taus = call.output("tau", tau, one_less(n));
    const auto schedule = schedule_eigen(
        call.facts(), matrix, {.n = n, .stages = Stages::one, .spreading = runtime::Spreading::if_it_must});
    algorithms::hetrd(call.begin(schedule), schedule.eigen, uplo, matrix, diagonal, off_diagonal, taus,
                      call.info());
    return call.end(Outcome::not_finite);
  });
}

template <Scalar T>
void unmtr(Side side, Uplo uplo, Op op, In<T> a, InVector<T> tau, Out<T> c) {
  multiply<T>(Stages::one, side, uplo, op, a, tau, c);
}

template <Scalar T>
void ungtr(Uplo uplo, Out<T> a, InVector<T> tau) {
  drive<T>("ungtr", [&](Call& call) {
    const Block<T> q = call.output("a", a);
    const Index n = call.require_triangle(uplo, q).rows();
    const Block<T> taus = call.input("tau", tau, one_less(n));
    const auto schedule =
        schedule_eigen(call.facts(), q, {.n = n, .stages = Stages::one, .applied_columns = n}, {q});
    algorithms::ungtr<T>(call.begin(schedule), schedule.eigen, uplo, {q, taus});
    call.end();
  });
}

template <Scalar T>
Returned<Status> hetrd_2stage(Uplo uplo, In<T> a, OutReals<T> d, OutReals<T> e, Out<T> q, OutVector<T> tau) {
  return drive<T>("hetrd_2stage", [&](Call& call) {
    const auto [matrix, reflectors] = take_both(call, a, "q", q);
    const Block<T> lower = call.require_triangle(uplo, matrix);
    const Index n = lower.rows();
    call.require_size("q", reflectors, n, n);
    const Block<Real<T>> diagonal = call.output("d", d, n);
    const Block<Real<T>> off_diagonal = call.output("e", e, one_less(n));
    const algorithms::Reflectors<T> kept{reflectors, call.output("tau", tau, one_less(n))};
    return reduce_in_two_stages<T>(call, lower, diagonal, off_diagonal, kept);
  });
}

template <Scalar T>
Returned<Status> hetrd_2stage(Uplo uplo, OnlyIn<T> a, OutReals<T> d, OutReals<T> e) {
  return drive<T>("hetrd_2stage", [&](Call& call) {
    const Block<T> lower = call.require_triangle(uplo, call.input("a", a));
    const Block<Real<T>> diagonal = call.output("d", d, lower.rows());
    return reduce_in_two_stages(call, lower, diagonal, call.output("e", e, one_less(lower.rows())));
  });
}

template <Scalar T>
void unmtr_2stage(Side side, Op op, In<T> q, InVector<T> tau, Out<T> c) {
  multiply<T>(Stages::two, side, Uplo::lower, op, q, tau, c);
}

#define INSTANTIATE(T)                                                                                 \
  template Returned<Status> hetrd(Uplo, Out<T>, OutReals<T>, OutReals<T>, OutVector<T>);               \
  template void unmtr(Side, Uplo, Op, In<T>, InVector<T>, Out<T>);                                     \
  template void ungtr(Uplo, Out<T>, InVector<T>);                                                      \
  template Returned<Status> hetrd_2stage(Uplo, In<T>, OutReals<T>, OutReals<T>, Out<T>, OutVector<T>); \
  template Returned<Status> hetrd_2stage(Uplo, OnlyIn<T>, OutReals<T>, OutReals<T>);                   \
  template void unmtr_2stage(Side, Op, In<T>, InVector<T>, Out<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
