#include "tegula/least_squares.hpp"

#include <cmath>
#include <limits>

#include "src/algorithms/gelsd.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

template <Scalar T>
Pending<RankStatus> solve(Call& call, const algorithms::Fit<T>& fit, const GelsdOptions& options) {
  const Index longer = std::max(fit.a.rows(), fit.a.cols());
  if (fit.b.rows() != longer) {
    call.refuse("b", "has ", fit.b.rows(), " rows, but must have ", longer, " to hold both B and X for A of ",
                fit.a.rows(), " x ", fit.a.cols());
  }
  const double cutoff =
      options.cutoff.value_or((4 + std::sqrt(longer)) * std::numeric_limits<Real<T>>::epsilon());
  if (std::isnan(cutoff) || cutoff < 0) call.refuse("cutoff", "is ", cutoff, ", but must be at least 0");

  call.must_wait();
  const runtime::EigenSchedule schedule = schedule_eigen(call.facts(), fit.a, size_of_fit(fit));
  Graph& graph = call.begin(schedule);
  const auto rank = algorithms::host_array<Index>({1, 1}).in(graph);
  algorithms::gelsd(graph, schedule.eigen, fit, cutoff, rank.block, call.info());
  const auto ended = std::make_shared<Pending<Status>>(call.end(Outcome::not_finite));
  const auto read = [=]() -> RankStatus {
    const Status status = ended->get();
    return {status, status.ok() ? rank.entries().front() : 0};
  };
  return {read, [ended] { return ended->is_ready(); }};
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
Returned<RankStatus> gelsd(In<T> a, Out<T> b, OutReals<T> s, const GelsdOptions& options) {
  return drive<T>("gelsd", [&](Call& call) {
    const Index count = std::min(a.rows(), a.cols());
    return solve<T>(call, {call.input("a", a), call.output("b", b), call.output("s", s, count)}, options);
  });
}

template <Scalar T>
Returned<RankStatus> gelsd(In<T> a, Out<T> b, const GelsdOptions& options) {
  return drive<T>("gelsd", [&](Call& call) {
    return solve<T>(call, {call.input("a", a), call.output("b", b)}, options);
  });
}

#define INSTANTIATE(T)                                                                  \
  template Returned<RankStatus> gelsd(In<T>, Out<T>, OutReals<T>, const GelsdOptions&); \
  template Returned<RankStatus> gelsd(In<T>, Out<T>, const GelsdOptions&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
