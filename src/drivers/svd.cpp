#include "tegula/svd.hpp"

#include "src/algorithms/svd.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

/// With its values, and as yet no vectors.
template <Scalar T, class Values>
algorithms::Decomposition<T> with_values(Call& call, Block<T> a, const Values& s) {
  return {a, call.output("s", s, std::min(a.rows(), a.cols())), a(a.all_rows(), {}),
          adjoint(a({}, a.all_cols()))};
}

/// `vectors` has a column for each.
template <Scalar T>
Block<T> checked(const Call& call, const char* name, Block<T> vectors, Index length, const char* each,
                 const char* across) {
  if (vectors.cols() == 0) return vectors({0, length});
  if (vectors.rows() != length)
    call.refuse(name, "has ", vectors.rows(), " ", across, ", but must have ", length, " to match 'a'");
  if (vectors.cols() > length)
    call.refuse(name, "has ", vectors.cols(), " ", each, ", but may have at most ", length);
  return vectors;
}

template <Scalar T>
Pending<Status> decompose(Call& call, const algorithms::Decomposition<T>& problem) {
  const runtime::EigenSchedule schedule =
      schedule_eigen(call.facts(), problem.a, size_of(problem), {problem.u, problem.v});
  algorithms::gesvd(call.begin(schedule), schedule.eigen, problem, call.info());
  return call.end(Outcome::not_finite);
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
Returned<Status> gesvd(In<T> a, OutReals<T> s, Out<T> u, Out<T> vh) {
  return drive<T>("gesvd", [&](Call& call) {
    algorithms::Decomposition<T> problem = with_values(call, call.input("a", a), s);
    problem.u = checked(call, "u", call.output("u", u), a.rows(), "columns", "rows");
    problem.v = checked(call, "vh", adjoint(call.output("vh", vh)), a.cols(), "rows", "columns");
    return decompose(call, problem);
  });
}

template <Scalar T>
Returned<Status> gesvd(OnlyIn<T> a, OutReals<T> s) {
  return drive<T>("gesvd",
                  [&](Call& call) { return decompose(call, with_values(call, call.input("a", a), s)); });
}

#define INSTANTIATE(T)                                                 \
  template Returned<Status> gesvd(In<T>, OutReals<T>, Out<T>, Out<T>); \
  template Returned<Status> gesvd(OnlyIn<T>, OutReals<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
