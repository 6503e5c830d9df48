#include "tegula/lu.hpp"

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/iterative/condition.hpp"

namespace tegula {
namespace {

/// Follows Call::begin, when the caller's stream is done with the pivots. Those that tasks still have are
/// either getrf's or were checked by an earlier call.
void require_in_range(const Call& call, Block<Index> pivots) {
  const Index n = pivots.rows();
  if (n == 0 || pivots.storage().is_attached()) return;
  const runtime::Array& array = pivots.storage().array();
  const auto* values = reinterpret_cast<const Index*>(array.data);
  std::vector<Index> on_host;
  if (array.device) {
    on_host.resize(n);
    const Index bytes = n * array.entry_bytes;
    runtime::cuda::copy_now(*array.device, {array.data, bytes, 1, bytes},
                            {reinterpret_cast<std::byte*>(on_host.data()), bytes, 1, bytes});
    values = on_host.data();
  }
  for (Index i = 0; i < n; ++i) {
    if (values[i] >= 1 && values[i] <= n) continue;
    call.refuse("pivots", "has ", values[i], " at index ", i, ", but rows count from 1 to ", n);
  }
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T, template <class> class M>
TierResult<Status, M> getrf(const M<T>& a, TierVector<Index, M> pivots) {
  return drive<T, M>("getrf", [&](Call& call) {
    const Block<T> lu = call.output("a", a);
    const Block<Index> p = call.output("pivots", pivots, std::min(lu.rows(), lu.cols()));
    algorithms::getrf(call.begin(lu, TileShape::columns), lu, p, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T, template <class> class M>
void getrs(Op op, Input<T, M> a, TierVector<const Index, M> pivots, const M<T>& b) {
  drive<T, M>("getrs", [&](Call& call) {
    call.require_legal("op", op);
    const Block<T> lu = call.require_square("a", call.input("a", a));
    const Block<Index> p = call.input("pivots", pivots, lu.rows());
    const Block<T> x = call.output("b", b);
    call.require_size("b", x, lu.rows(), x.cols());
    Graph& graph = call.begin(lu, TileShape::swapped_squares);
    require_in_range(call, p);
    algorithms::getrs(graph, op, lu, p, x);
    call.end();
  });
}

template <Scalar T, template <class> class M>
TierResult<Status, M> gesv(const M<T>& a, TierVector<Index, M> pivots, const M<T>& b) {
  return drive<T, M>("gesv", [&](Call& call) {
    const Block<T> lu = call.require_square("a", call.output("a", a));
    const Block<Index> p = call.output("pivots", pivots, lu.rows());
    const Block<T> x = call.output("b", b);
    call.require_size("b", x, lu.rows(), x.cols());
    algorithms::gesv(call.begin(lu, TileShape::columns), lu, p, x, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T, template <class> class M>
TierResult<Status, M> getri(const M<T>& a, TierVector<const Index, M> pivots) {
  return drive<T, M>("getri", [&](Call& call) {
    const Block<T> lu = call.require_square("a", call.output("a", a));
    const Block<Index> p = call.input("pivots", pivots, lu.rows());
    const runtime::Schedule schedule = schedule_tiles(call.request(), {{lu, TileShape::swapped_squares}});
    Graph& graph = call.begin(schedule);
    require_in_range(call, p);
    const runtime::Extent size{lu.rows(), std::min(lu.rows(), lu.step())};
    const auto work = algorithms::make_array<T>(
        size, work_tiling(call.request(), schedule, TileShape::squares, size, sizeof(T)));
    algorithms::getri(graph, lu, p, work.in(graph).block, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T, template <class> class M>
requires IsTier<M> Real<T> gecon(Norm kind, const M<const T>& a, Real<T> a_norm) {
  return drive<T, M>("gecon", [&](Call& call) {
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

TEGULA_EXPORT(getrf)
TEGULA_EXPORT(getrs)
TEGULA_EXPORT(gesv)
TEGULA_EXPORT(getri)
TEGULA_EXPORT(gecon)

#pragma GCC visibility pop

}  // namespace tegula
