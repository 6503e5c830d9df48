#include "tegula/mixed.hpp"

#include "src/drivers/iterative/mixed_solver.hpp"

namespace tegula {
namespace {

template <DoubleScalar T>
MixedStatus solve(Call& call, const algorithms::MixedProblem<T>& problem) {
  const Block<T> a = problem.a;
  call.require_size("b", problem.b, a.rows(), problem.b.cols());
  call.require_size("x", problem.x, a.rows(), problem.b.cols());
  const TileShape shape = problem.pivots ? TileShape::columns : TileShape::triangle;
  const runtime::MixedSchedule schedule = schedule_mixed(call.request(), {a, shape}, problem.b.cols());
  Graph& graph = call.begin(schedule);
  MixedStatus attempt({}, a.rows() == 0 ? MixedMethod::refinement : MixedMethod::double_precision, 0);
  if (schedule.tries_single) attempt = drivers::solve_in_single(call, schedule, problem, graph);
  const Block<Index> info = call.info();
  if (attempt.method() == MixedMethod::double_precision) problem.solve_in_double(graph, info);
  const Status status = call.end(problem.pivots ? Outcome::singular : Outcome::not_positive_definite).get();
  return {status, attempt.method(), attempt.iterations()};
}

}  // namespace

#pragma GCC visibility push(default)

template <SingleScalar T, template <class> class M>
TierResult<Status, M> lag2s(Input<Double<T>, M> a, const M<T>& b) {
  return drive<Double<T>, M>("lag2s", [&](Call& call) {
    const Block<Double<T>> from = call.input("a", a);
    const Block<T> to = call.output("b", b);
    call.require_size("b", to, from.rows(), from.cols());
    Graph& graph = call.begin(to);
    algorithms::convert(graph, from, to);
    algorithms::check_finite(graph, to, call.info());
    return call.end(Outcome::not_finite);
  });
}

template <DoubleScalar T, template <class> class M>
void lag2d(Input<Single<T>, M> a, const M<T>& b) {
  drive<Single<T>, M>("lag2d", [&](Call& call) {
    const Block<Single<T>> from = call.input("a", a);
    const Block<T> to = call.output("b", b);
    call.require_size("b", to, from.rows(), from.cols());
    algorithms::convert(call.begin(to), from, to);
    call.end();
  });
}

template <DoubleScalar T, template <class> class M>
MixedStatus gesv_mixed(const M<T>& a, TierVector<Index, M> pivots, Input<T, M> b, const M<T>& x) {
  return drive<T, M>("gesv_mixed", [&](Call& call) {
    const Block<T> lu = call.require_square("a", call.output("a", a));
    return solve<T>(call,
                    {lu, call.output("pivots", pivots, lu.rows()), call.input("b", b), call.output("x", x)});
  });
}

template <DoubleScalar T, template <class> class M>
MixedStatus posv_mixed(Uplo uplo, const M<T>& a, Input<T, M> b, const M<T>& x) {
  return drive<T, M>("posv_mixed", [&](Call& call) {
    const Block<T> l = call.require_triangle(uplo, call.output("a", a));
    return solve<T>(call, {l, {}, call.input("b", b), call.output("x", x)});
  });
}

#define INSTANTIATE(T)                \
  TEGULA_EXPORT_FOR(lag2s, Single<T>) \
  TEGULA_EXPORT_FOR(lag2d, T)         \
  TEGULA_EXPORT_FOR(gesv_mixed, T)    \
  TEGULA_EXPORT_FOR(posv_mixed, T)
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

#pragma GCC visibility pop

}  // namespace tegula
