#include "tegula/eigen.hpp"

#include "src/algorithms/eigen.hpp"
#include "src/drivers/operands.hpp"

namespace tegula {
namespace {

using algorithms::Eigenproblem;

void require_legal(const Call& call, Pencil pencil) {
  call.require_at_most("pencil", pencil, Pencil::bax, Pencil::ax_bx);
}

/// Takes A, the values and, unless `z` is null, the vectors.
template <Scalar T, template <class> class M>
Eigenproblem<T> take(Call& call, Uplo uplo, const M<const T>& a, TierVector<Real<T>, M> w,
                     const M<T>* z = nullptr) {
  if (z == nullptr) return {uplo, call.input("a", a), call.output("w", w, {})};
  const auto [matrix, vectors] = drivers::take_both<T, M>(call, a, "z", *z);
  return {uplo, matrix, call.output("w", w, {}), vectors};
}

/// Checks the problem, and sets the eigenvalues that it wants.
template <Scalar T>
void check(const Call& call, Eigenproblem<T>& problem, const EigenOptions& options) {
  const Index n = call.require_triangle(problem.uplo, problem.a).rows();
  require_legal(call, problem.pencil);
  if (problem.b) call.require_size("b", *problem.b, n, n);
  if (problem.z) call.require_size("z", *problem.z, n, problem.z->cols());
  call.require_at_most("stages", options.stages, Stages::two);

  Range& wanted = problem.wanted = {0, n};
  if (const auto* const interval = std::get_if<ValueRange>(&options.subset)) {
    problem.interval = *interval;
    if (interval->lower <= interval->upper) return;
    call.refuse("subset", "runs from ", interval->lower, " to ", interval->upper, ", which is no interval");
  }
  if (const auto* const indices = std::get_if<IndexRange>(&options.subset))
    wanted = {indices->begin, indices->end};
  if (wanted.begin < 0 || wanted.begin > wanted.end || wanted.end > n) {
    call.refuse("subset", "runs from ", wanted.begin, " to before ", wanted.end,
                ", but the eigenvalues run from 0 to before ", n);
  }
  if (problem.w.rows() < wanted.size())
    call.refuse("w", "has ", problem.w.rows(), " entries, but needs ", wanted.size());
  if (problem.z && problem.z->cols() < wanted.size())
    call.refuse("z", "has ", problem.z->cols(), " columns, but needs ", wanted.size());
}

template <Scalar T>
Pending<EigenStatus> solve(Call& call, Eigenproblem<T> problem, const EigenOptions& options) {
  check(call, problem, options);
  const Index n = problem.a.rows();
  const Index vectors = problem.z ? problem.wanted.size() : 0;
  const runtime::EigenSize size{.n = n,
                                .vectors = vectors,
                                .other_bytes = problem.z ? algorithms::merge_bytes<T>(n, vectors) : 0,
                                .stages = options.stages};
  const runtime::EigenSchedule schedule =
      schedule_eigen(call.request(), problem.a, size, {problem.z},
                     problem.interval ? runtime::Graphs::several : runtime::Graphs::one);
  Graph& graph = call.begin(schedule);
  const Index count =
      algorithms::heevd(graph, schedule.eigen, problem, call.info(), [&] { call.run(graph.split_off()); });
  const bool fits = problem.has_room_for(count);
  return Pending<EigenStatus>([n, count, fits, ended = call.end(Outcome::b_not_positive_definite)]() mutable {
    const Status status = ended.get();
    if (status.outcome() == Outcome::b_not_positive_definite)
      return EigenStatus({status.outcome(), status.info(), n}, 0);
    if (!fits) return EigenStatus({Outcome::too_many_eigenvalues, count}, 0);
    return EigenStatus(status, status.ok() ? count : 0);
  });
}

/// The same with a B.
template <Scalar T>
Pending<EigenStatus> solve(Call& call, Eigenproblem<T> problem, Pencil pencil, Block<T> b, bool is_factored,
                           const EigenOptions& options) {
  problem.pencil = pencil;
  problem.b = b;
  problem.b_is_factored = is_factored;
  return solve(call, problem, options);
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T, template <class> class M>
TierResult<EigenStatus, M> heevd(Uplo uplo, Input<T, M> a, TierVector<Real<T>, M> w, const M<T>& z,
                                 const EigenOptions& options) {
  return drive<T, M>("heevd",
                     [&](Call& call) { return solve(call, take<T, M>(call, uplo, a, w, &z), options); });
}

template <Scalar T, template <class> class M>
TierResult<EigenStatus, M> heevd(Uplo uplo, const M<const T>& a, TierVector<Real<T>, M> w,
                                 const EigenOptions& options) {
  return drive<T, M>("heevd", [&](Call& call) { return solve(call, take<T, M>(call, uplo, a, w), options); });
}

template <Scalar T, template <class> class M>
TierResult<EigenStatus, M> hegvd(Pencil pencil, Uplo uplo, Input<T, M> a, const M<T>& b,
                                 TierVector<Real<T>, M> w, const M<T>& z, const EigenOptions& options) {
  return drive<T, M>("hegvd", [&](Call& call) {
    const Eigenproblem<T> problem = take<T, M>(call, uplo, a, w, &z);
    return solve(call, problem, pencil, call.output("b", b), false, options);
  });
}

template <Scalar T, template <class> class M>
TierResult<EigenStatus, M> hegvd(Pencil pencil, Uplo uplo, Input<T, M> a, const M<T>& b,
                                 TierVector<Real<T>, M> w, const EigenOptions& options) {
  return drive<T, M>("hegvd", [&](Call& call) {
    const Eigenproblem<T> problem = take<T, M>(call, uplo, a, w);
    return solve(call, problem, pencil, call.output("b", b), false, options);
  });
}

template <Scalar T, template <class> class M>
TierResult<EigenStatus, M> hegvd_factored(Pencil pencil, Uplo uplo, Input<T, M> a, Input<T, M> b,
                                          TierVector<Real<T>, M> w, const M<T>& z,
                                          const EigenOptions& options) {
  return drive<T, M>("hegvd_factored", [&](Call& call) {
    const Eigenproblem<T> problem = take<T, M>(call, uplo, a, w, &z);
    return solve(call, problem, pencil, call.input("b", b), true, options);
  });
}

template <Scalar T, template <class> class M>
TierResult<EigenStatus, M> hegvd_factored(Pencil pencil, Uplo uplo, const M<const T>& a, Input<T, M> b,
                                          TierVector<Real<T>, M> w, const EigenOptions& options) {
  return drive<T, M>("hegvd_factored", [&](Call& call) {
    const Eigenproblem<T> problem = take<T, M>(call, uplo, a, w);
    return solve(call, problem, pencil, call.input("b", b), true, options);
  });
}

template <Scalar T, template <class> class M>
void hegst(Pencil pencil, Uplo uplo, const M<T>& a, Input<T, M> b) {
  drive<T, M>("hegst", [&](Call& call) {
    require_legal(call, pencil);
    const Block<T> target = call.require_triangle(uplo, call.output("a", a));
    const Block<T> factor = call.input("b", b);
    call.require_size("b", factor, target.rows(), target.cols());
    algorithms::hegst(call.begin(target), pencil == Pencil::ax_bx, as_lower(uplo, factor), target);
    call.end();
  });
}

TEGULA_EXPORT(hegst)

#define SOLVER(name, T, M, ...) \
  template TierResult<EigenStatus, M> name<T, M>(__VA_ARGS__, const EigenOptions&);
#define INSTANTIATE(T, M)                                                                                   \
  SOLVER(heevd, T, M, Uplo, Input<T, M>, TierVector<Real<T>, M>, const M<T>&)                               \
  SOLVER(heevd, T, M, Uplo, const M<const T>&, TierVector<Real<T>, M>)                                      \
  SOLVER(hegvd, T, M, Pencil, Uplo, Input<T, M>, const M<T>&, TierVector<Real<T>, M>, const M<T>&)          \
  SOLVER(hegvd, T, M, Pencil, Uplo, Input<T, M>, const M<T>&, TierVector<Real<T>, M>)                       \
  SOLVER(hegvd_factored, T, M, Pencil, Uplo, Input<T, M>, Input<T, M>, TierVector<Real<T>, M>, const M<T>&) \
  SOLVER(hegvd_factored, T, M, Pencil, Uplo, const M<const T>&, Input<T, M>, TierVector<Real<T>, M>)
TEGULA_FOR_EACH_OPERAND(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
