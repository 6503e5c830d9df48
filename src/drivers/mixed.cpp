#include "tegula/mixed.hpp"

#include "src/drivers/iterative/mixed_solver.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

template <DoubleScalar T>
MixedStatus solve(Call& call, const algorithms::MixedProblem<T>& problem) {
  const Block<T> a = problem.a;
  call.require_size("b", problem.b, a.rows(), problem.b.cols());
  call.require_size("x", problem.x, a.rows(), problem.b.cols());
  call.depends_on_values();
  const runtime::Cutting cutting =
      problem.pivots ? runtime::for_lu(a) : runtime::Cutting(a, TileShape::triangle);
  const runtime::MixedSchedule schedule = schedule_mixed(call.facts(), cutting, problem.b.cols());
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

template <SingleScalar T>
Returned<Status> lag2s(In<Double<T>> a, Out<T> b) {
  return drive<Double<T>>("lag2s", [&](Call& call) {
    const Block<Double<T>> from = call.input("a", a);
    const Block<T> to = call.output("b", b);
    call.require_size("b", to, from.rows(), from.cols());
    Graph& graph = call.begin(to);
    algorithms::convert(graph, from, to);
    algorithms::check_finite(graph, to, call.info());
    return call.end(Outcome::not_finite);
  });
}

template <DoubleScalar T>
void lag2d(In<Single<T>> a, Out<T> b) {
  drive<Single<T>>("lag2d", [&](Call& call) {
    const Block<Single<T>> from = call.input("a", a);
    const Block<T> to = call.output("b", b);
    call.require_size("b", to, from.rows(), from.cols());
    algorithms::convert(call.begin(to), from, to);
    call.end();
  });
}

template <DoubleScalar T>
MixedStatus gesv_mixed(Out<T> a, OutVector<Index> pivots, In<T> b, Out<T> x) {
  return drive<T>("gesv_mixed", [&](Call& call) {
    const Block<T> lu = call.require_square("a", call.output("a", a));
    return solve<T>(call,
                    {lu, call.output("pivots", pivots, lu.rows()), call.input("b", b), call.output("x", x)});
  });
}

template <DoubleScalar T>
MixedStatus posv_mixed(Uplo uplo, Out<T> a, In<T> b, Out<T> x) {
  return drive<T>("posv_mixed", [&](Call& call) {
    call.require_legal("uplo", uplo);
    const Block<T> l = as_lower(uplo, call.require_square("a", call.output("a", a)));
    return solve<T>(call, {l, {}, call.input("b", b), call.output("x", x)});
  });
}

#define INSTANTIATE(T)                                                      \
  template Returned<Status> lag2s(In<T>, Out<Single<T>>);                   \
  template void lag2d(In<Single<T>>, Out<T>);                               \
  template MixedStatus gesv_mixed(Out<T>, OutVector<Index>, In<T>, Out<T>); \
  template MixedStatus posv_mixed(Uplo, Out<T>, In<T>, Out<T>);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

#pragma GCC visibility pop

}  // namespace tegula
