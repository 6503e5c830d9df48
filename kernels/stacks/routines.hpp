// From a job to its algorithm.
#pragma once

#include "kernels/stacks/gesvd.hpp"
#include "kernels/stacks/heevd.hpp"
#include "kernels/stacks/least_squares.hpp"
#include "kernels/stacks/small_systems.hpp"

namespace tegula::kernels::stacks {

template <class W>
void clear_info(W& w) {
  w.for_each_crew({}, [] TEGULA_STEP(CrewOf<W> & crew) { *crew.info = 0; });
}

template <class N, class W>
void run_system(W& w, System system, const Operand& a, const Operand& pivots, const Operand& b) {
  if (a.rows == a.cols && std::max(a.rows, b.cols) <= leaf) return solve_small<N>(w, system, a, pivots, b);
  clear_info(w);
  if (system.inverts) return system.is_lu ? getri<N>(w, a, pivots) : potri<N>(w, a);
  if (!system.is_lu) return posv<N>(w, a, !system.factors, b);
  const Plain<N> factors = system.factors ? getrf<N>(w, a, pivots) : load<N>(w, a, Part::all, 1);
  if (b.cols > 0) store(w, getrs(w, system.is_turned, factors, pivots, load<N>(w, b)), b, If::successful);
}

template <class N, class W>
void run_in_lockstep(W& w, const Job& job) {
  const Request& request = job.request;
  const auto& [a, second, third, fourth] = job.operands;
  if (request.routine >= Routine::trsm) clear_info(w);
  switch (request.routine) {
    case Routine::potrf:
    case Routine::posv:
      return run_system<N>(w, {.factors = true}, as_lower(request.uplo, a), {}, second);
    case Routine::potrs:
      return run_system<N>(w, {}, as_lower(request.uplo, a), {}, second);
    case Routine::potri:
      return run_system<N>(w, {.inverts = true}, as_lower(request.uplo, a), {}, {});
    case Routine::getrf:
    case Routine::gesv:
      return run_system<N>(w, {.is_lu = true, .factors = true}, a, second, third);
    case Routine::getrs:
      return run_system<N>(w, {.is_lu = true, .is_turned = request.op != Op::none}, with_op(request.op, a),
                           second, third);
    case Routine::getri:
      return run_system<N>(w, {.is_lu = true, .inverts = true}, a, second, {});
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
