#include "tegula/eigen.hpp"

#include "src/algorithms/eigen.hpp"
#include "src/drivers/operands.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

using algorithms::Eigenproblem;

void require_legal(const Call& call, Pencil pencil) {
  call.require_at_most("pencil", pencil, Pencil::bax, Pencil::ax_bx);
}

/// Takes A, the values and, unless `z` is null, the vectors.
template <Scalar T>
Eigenproblem<T> take(Call& call, Uplo uplo, OnlyIn<T> a, OutReals<T> w,
                     std::remove_reference_t<Out<T>>* z = nullptr) {
  if (z == nullptr) return {uplo, call.input("a", a), call.output("w", w, {})};
  const auto [matrix, vectors] = take_both(call, a, "z", *z);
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
  if (problem.interval) call.depends_on_values();
  const Index n = problem.a.rows();
  const Index vectors = problem.z ? problem.wanted.size() : 0;
  const runtime::EigenSize size{.n = n,
                                .wants_all_vectors = vectors == n && !problem.interval,
                                .other_bytes = problem.z ? algorithms::merge_bytes<T>(n, vectors) : 0,
                                .stages = options.stages};
  const runtime::EigenSchedule schedule =
      schedule_eigen(call.facts(), problem.a, size, {problem.z},
                     problem.interval ? runtime::Graphs::several : runtime::Graphs::one);
  Graph& graph = call.begin(schedule);
  const Index count =
      algorithms::heevd(graph, schedule.eigen, problem, call.info(), [&] { call.run(graph.split_off()); });
  const bool fits = problem.has_room_for(count);
  const auto ended = std::make_shared<Pending<Status>>(call.end(Outcome::b_not_positive_definite, n));
  const auto read = [=]() -> EigenStatus {
    const Status status = ended->get();
    if (status.outcome() == Outcome::b_not_positive_definite) return {status, 0};
    if (!fits) return {{Outcome::too_many_eigenvalues, count}, 0};
    return {status, status.ok() || status.outcome() == Outcome::queued ? count : 0};
  };
  return {read, [ended] { return ended->is_ready(); }};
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

template <Scalar T>
Returned<EigenStatus> heevd(Uplo uplo, In<T> a, OutReals<T> w, Out<T> z, const EigenOptions& options) {
  return drive<T>("heevd", [&](Call& call) { return solve(call, take<T>(call, uplo, a, w, &z), options); });
}

template <Scalar T>
Returned<EigenStatus> heevd(Uplo uplo, OnlyIn<T> a, OutReals<T> w, const EigenOptions& options) {
  return drive<T>("heevd", [&](Call& call) { return solve(call, take<T>(call, uplo, a, w), options); });
}

template <Scalar T>
Returned<EigenStatus> hegvd(Pencil pencil, Uplo uplo, In<T> a, Out<T> b, OutReals<T> w, Out<T> z,
                            const EigenOptions& options) {
  return drive<T>("hegvd", [&](Call& call) {
    const Eigenproblem<T> problem = take<T>(call, uplo, a, w, &z);
    return solve(call, problem, pencil, call.output("b", b), false, options);
  });
}

template <Scalar T>
Returned<EigenStatus> hegvd(Pencil pencil, Uplo uplo, In<T> a, Out<T> b, OutReals<T> w,
                            const EigenOptions& options) {
  return drive<T>("hegvd", [&](Call& call) {
    const Eigenproblem<T> problem = take<T>(call, uplo, a, w);
    return solve(call, problem, pencil, call.output("b", b), false, options);
  });
}

template <Scalar T>
Returned<EigenStatus> hegvd_factored(Pencil pencil, Uplo uplo, In<T> a, In<T> b, OutReals<T> w, Out<T> z,
                                     const EigenOptions& options) {
  return drive<T>("hegvd_factored", [&](Call& call) {
    const Eigenproblem<T> problem = take<T>(call, uplo, a, w, &z);
    return solve(call, problem, pencil, call.input("b", b), true, options);
  });
}

template <Scalar T>
Returned<EigenStatus> hegvd_factored(Pencil pencil, Uplo uplo, OnlyIn<T> a, In<T> b, OutReals<T> w,
                                     const EigenOptions& options) {
  return drive<T>("hegvd_factored", [&](Call& call) {
    const Eigenproblem<T> problem = take<T>(call, uplo, a, w);
    return solve(call, problem, pencil, call.input("b", b), true, options);
  });
}

template <Scalar T>
void hegst(Pencil pencil, Uplo uplo, Out<T> a, In<T> b) {
  drive<T>("hegst", [&](Call& call) {
    require_legal(call, pencil);
    call.require_legal("uplo", uplo);
    const Block<T> target = as_lower(uplo, call.require_square("a", call.output("a", a)));
    const Block<T> factor = call.input("b", b);
    call.require_size("b", factor, target.rows(), target.cols());
    algorithms::hegst(call.begin(target), pencil == Pencil::ax_bx, as_lower(uplo, factor), target);
    call.end();
  });
}

#define INSTANTIATE(T)                                                                                 \
  template Returned<EigenStatus> heevd(Uplo, In<T>, OutReals<T>, Out<T>, const EigenOptions&);         \
  template Returned<EigenStatus> heevd(Uplo, OnlyIn<T>, OutReals<T>, const EigenOptions&);             \
  template Returned<EigenStatus> hegvd(Pencil, Uplo, In<T>, Out<T>, OutReals<T>, Out<T>,               \
                                       const EigenOptions&);                                           \
  template Returned<EigenStatus> hegvd(Pencil, Uplo, In<T>, Out<T>, OutReals<T>, const EigenOptions&); \
  template Returned<EigenStatus> hegvd_factored(Pencil, Uplo, In<T>, In<T>, OutReals<T>, Out<T>,       \
                                                const EigenOptions&);                                  \
  template Returned<EigenStatus> hegvd_factored(Pencil, Uplo, OnlyIn<T>, In<T>, OutReals<T>,           \
                                                const EigenOptions&);                                  \
  template void hegst(Pencil, Uplo, Out<T>, In<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
