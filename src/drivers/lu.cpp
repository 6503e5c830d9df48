#include "tegula/lu.hpp"

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/iterative/condition.hpp"
#include "src/drivers/pivots.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

/// The pivots for the tasks. A call that runs ahead of its stream cannot look at them, so a task does.
Block<Index> checked(Call& call, Graph& graph, Block<Index> pivots) {
  const std::vector<Index> values = drivers::pivots_to_check(call, pivots);
  const Index n = std::ssize(values);
  for (Index i = 0; i < n; ++i) {
    if (values[i] >= 1 && values[i] <= n) continue;
    call.refuse("pivots", "has ", values[i], " at index ", i, ", but rows count from 1 to ", n);
  }
  return call.facts().runs_ahead ? algorithms::legal_pivots(graph, pivots, call.info()) : pivots;
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
Returned<Status> getrf(Out<T> a, OutVector<Index> pivots) {
  return drive<T>("getrf", [&](Call& call) {
    const Block<T> lu = call.output("a", a);
    const Block<Index> p = call.output("pivots", pivots, std::min(lu.rows(), lu.cols()));
    Graph& graph = call.begin(schedule_tiles(call.facts(), {runtime::for_lu(lu)}));
    algorithms::getrf(graph, lu, p, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T>
void getrs(Op op, In<T> a, InVector<Index> pivots, Out<T> b) {
  drive<T>("getrs", [&](Call& call) {
    call.require_legal("op", op);
    const Block<T> lu = call.require_square("a", call.input("a", a));
    const Block<Index> p = call.input("pivots", pivots, lu.rows());
    const Block<T> x = call.output("b", b);
    call.require_size("b", x, lu.rows(), x.cols());
    Graph& graph = call.begin(schedule_solve(call.facts(), {lu, TileShape::swapped_squares}, lu, x.cols()));
    algorithms::getrs(graph, op, lu, checked(call, graph, p), x);
    call.end();
  });
}

template <Scalar T>
Returned<Status> gesv(Out<T> a, OutVector<Index> pivots, Out<T> b) {
  return drive<T>("gesv", [&](Call& call) {
    const Block<T> lu = call.require_square("a", call.output("a", a));
    const Block<Index> p = call.output("pivots", pivots, lu.rows());
    const Block<T> x = call.output("b", b);
    call.require_size("b", x, lu.rows(), x.cols());
    Graph& graph = call.begin(schedule_tiles(call.facts(), {runtime::for_lu(lu)}));
    algorithms::gesv(graph, lu, p, x, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T>
Returned<Status> getri(Out<T> a, InVector<Index> pivots) {
  return drive<T>("getri", [&](Call& call) {
    const Block<T> lu = call.require_square("a", call.output("a", a));
    const Block<Index> p = call.input("pivots", pivots, lu.rows());
    Graph& graph = call.begin(lu, TileShape::swapped_squares);
    const Block<Index> legal = checked(call, graph, p);
    const runtime::Extent size{lu.rows(), std::min(lu.rows(), lu.step())};
    const auto work = algorithms::make_array<T>(size, call.work_tiling<T>(size));
    algorithms::getri(graph, lu, legal, work.in(graph).block, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T>
Real<T> gecon(Norm kind, OnlyIn<T> a, Real<T> a_norm) {
  return drive<T>("gecon", [&](Call& call) {
    if (kind != Norm::one && kind != Norm::infinity)
      call.refuse("kind", "must be Norm::one or Norm::infinity");
    const Block<T> lu = call.require_square("a", call.input("a", a));
    // The pivots change neither norm, and the infinity norm is the adjoint's 1-norm.
    return drivers::reciprocal_condition<T>(call, lu, a_norm, [&](Graph& graph, Op op, Block<T> x) {
      algorithms::solve_factors(graph, (op == Op::none) == (kind == Norm::one) ? Op::none : Op::adjoint, lu,
                                x);
    });
  });
}

#define INSTANTIATE(T)                                              \
  template Returned<Status> getrf(Out<T>, OutVector<Index>);        \
  template void getrs(Op, In<T>, InVector<Index>, Out<T>);          \
  template Returned<Status> gesv(Out<T>, OutVector<Index>, Out<T>); \
  template Returned<Status> getri(Out<T>, InVector<Index>);         \
  template Real<T> gecon(Norm, OnlyIn<T>, Real<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
