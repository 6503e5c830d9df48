// The eigensolver behind heevd, hegvd and hegvd_factored, in both tiers.
#pragma once

#include <optional>

#include "src/drivers/call.hpp"
#include "tegula/eigen.hpp"

namespace tegula::drivers {

/// The operands, as the call has taken them.
template <Scalar T>
struct Eigenproblem {
  Uplo uplo;
  Block<T> a;
  Block<Real<T>> w;
  std::optional<Block<T>> z = {};
  std::optional<Block<T>> b = {};
  Pencil pencil = Pencil::ax_bx;
  bool b_is_factored = false;
};

/// Checks the problem, and takes the call from its begin to its end.
template <Scalar T>
Pending<EigenStatus> solve(Call& call, const Eigenproblem<T>& problem, const EigenOptions& options);

void require_legal(const Call& call, Pencil pencil);

}  // namespace tegula::drivers
