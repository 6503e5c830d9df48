// From a job to its algorithm.
#pragma once

#include "kernels/stacks/cholesky.hpp"
#include "kernels/stacks/gesvd.hpp"
#include "kernels/stacks/heevd.hpp"
#include "kernels/stacks/least_squares.hpp"
#include "kernels/stacks/lu.hpp"

namespace tegula::kernels::stacks {

template <class N, class W>
void run_in_lockstep(W& w, const Job& job) {
  const Request& request = job.request;
  const auto& [a, second, third, fourth] = job.operands;
  switch (request.routine) {
    case Routine::potrf:
    case Routine::posv:
      return posv<N>(w, as_lower(request.uplo, a), false, second);
    case Routine::potrs:
      return posv<N>(w, as_lower(request.uplo, a), true, second);
    case Routine::potri:
      return potri<N>(w, as_lower(request.uplo, a));
    case Routine::getrf:
      return static_cast<void>(getrf<N>(w, a, second));
    case Routine::getrs:
    case Routine::gesv: {
      const Plain<N> factors = request.routine == Routine::gesv
                                   ? getrf<N>(w, a, second)
                                   : load<N>(w, with_op(request.op, a), Part::all, 1);
      return store(w, getrs(w, request.op, factors, second, load<N>(w, third)), third, If::successful);
    }
    case Routine::getri:
      return getri<N>(w, a, second);
    case Routine::trsm:
      return trsm<N>(w, request, a, second);
    case Routine::geqrf:
      return geqrf<N>(w, a, second);
    case Routine::ungqr:
      return ungqr<N>(w, a, second);
    case Routine::gels:
      return gels<N>(w, request, a, second);
    case Routine::gesvd:
      return gesvd<N>(w, a, second, third, fourth);
    case Routine::heevd:
      return heevd<N>(w, request, a, second, third);
    case Routine::hegvd:
      return hegvd<N>(w, request, a, second, third, fourth);
  }
}

}  // namespace tegula::kernels::stacks
