#include "tegula/qr.hpp"

#include <cmath>

#include "src/algorithms/qr.hpp"
#include "src/drivers/operands.hpp"

namespace tegula {

#pragma GCC visibility push(default)

template <Scalar T, template <class> class M>
void geqrf(const M<T>& a, TierVector<T, M> tau) {
  drive<T, M>("geqrf", [&](Call& call) {
    const Block<T> qr = call.output("a", a);
    const Block<T> taus = call.output("tau", tau, std::min(qr.rows(), qr.cols()));
    algorithms::geqrf(call.begin(qr, TileShape::columns), qr, taus);
    call.end();
  });
}

template <Scalar T, template <class> class M>
void unmqr(Side side, Op op, Input<T, M> a, TierVector<const T, M> tau, const M<T>& c) {
  drive<T, M>("unmqr", [&](Call& call) {
    call.require_legal("side", side);
    call.require_legal("op", op);
    const Block<T> qr = call.input("a", a);
    const Block<T> v = qr(qr.all_rows(), {0, std::min(qr.rows(), qr.cols())});
    const Block<T> taus = call.input("tau", tau, v.cols());
    const auto [target, is_adjoint] = as_left_product(call, side, op, v.rows(), call.output("c", c));
    const auto [wider, other] = v.cols() > target.cols() ? std::pair(v, target) : std::pair(target, v);
    Graph& graph = call.begin(
        schedule_tiles(call.request(), {{wider, TileShape::columns}, {other, TileShape::columns}}));
    algorithms::unmqr(graph, is_adjoint, v, taus, target);
    call.end();
  });
}

template <Scalar T, template <class> class M>
void ungqr(Index k, const M<T>& a, TierVector<const T, M> tau) {
  drive<T, M>("ungqr", [&](Call& call) {
    const Block<T> q = call.output("a", a);
    if (q.cols() > q.rows()) call.refuse("a", "is ", q.rows(), " x ", q.cols(), ", but must not be wide");
    if (k < 0 || k > q.cols()) call.refuse("k", "is ", k, ", but must be from 0 to ", q.cols());
    const Block<T> taus = call.input("tau", tau, k);
    algorithms::ungqr(call.begin(q, TileShape::columns), q, taus);
    call.end();
  });
}

template <Scalar T, template <class> class M>
TierResult<Status, M> gels(Op op, const M<T>& a, const M<T>& b, const GelsOptions& options) {
  return drive<T, M>("gels", [&](Call& call) {
    call.require_legal("op", op);
    const Block<T> given = call.output("a", a);
    const bool is_wide = given.cols() > given.rows();
    const Block<T> tall = is_wide ? adjoint(given) : given;
    // The conjugate of Aᵀ X = B is a system with Aᴴ.
    const Block<T> both = call.output("b", b).turned({.conjugated = op == Op::transpose});
    if (both.rows() != tall.rows()) {
      call.refuse("b", "has ", both.rows(), " rows, but must have ", tall.rows(),
                  " to hold both B and X for A of ", given.rows(), " x ", given.cols());
    }
    const double tolerance = options.tolerance.value_or(0);
    if (std::isnan(tolerance) || tolerance < 0 || tolerance >= 1)
      call.refuse("tolerance", "is ", tolerance, ", but must be at least 0 and less than 1");

    using algorithms::Least;
    const Least least = (op == Op::none) == is_wide ? Least::norm : Least::residual;
    const algorithms::RankTest test = options.tolerance
                                          ? algorithms::RankTest{tolerance}
                                          : algorithms::default_rank_test<T>(tall.rows(), tall.cols());
    const runtime::Schedule schedule =
        schedule_least_squares(call.request(), tall, both, test.suspicion.has_value());
    const runtime::Tiling of_x =
        work_tiling(call.request(), schedule, TileShape::columns, {both.rows(), both.cols()}, sizeof(T));
    algorithms::gels(call.begin(schedule), least, test, of_x.tile.cols, tall, both, call.info());
    return call.end(Outcome::rank_deficient);
  });
}

TEGULA_EXPORT(geqrf)
TEGULA_EXPORT(unmqr)
TEGULA_EXPORT(ungqr)
TEGULA_EXPORT(gels)

#pragma GCC visibility pop

}  // namespace tegula
