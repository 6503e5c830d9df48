// A self-consistent field for a half-filled ring of atoms, with one orbital each. Neighbouring orbitals
// overlap, and the charge that gathers on an atom raises its level, as in Hubbard's model:
//
//   H(q) C = S C Λ,   H(q) = H₀ + (V S + S V) / 2,   V = U diag(q − 1),   q = diag(P S),   P = 2 C Cᵀ,
//
// where C holds the lower half of the orbitals. The matrices stay on the GPU, if there is one: each step
// moves only n potentials there, and n charges and the levels back.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>
#include <numeric>
#include <vector>

#include "tegula/tegula.hpp"

using tegula::Index;
using tegula::Matrix;
using tegula::MatrixView;
using tegula::Memory;
using tegula::Op;
using tegula::Side;
using tegula::Uplo;

namespace {

constexpr Index n = 300;
constexpr Index occupied = n / 2;
constexpr double repulsion = 1.5;  // U

/// A matrix that couples each atom to its two neighbours.
template <class Diagonal>
Matrix<double> ring(Diagonal diagonal, double coupling, Memory memory) {
  Matrix<double> host(n, n);
  tegula::fill(0, 0, host.view());
  for (Index i = 0; i < n; ++i) {
    host(i, i) = diagonal(i);
    host(i, (i + 1) % n) = host((i + 1) % n, i) = coupling;
  }
  Matrix<double> result(n, n, memory);
  tegula::copy(host.view(), result.view());
  return result;
}

/// Two kinds of atom take turns, in a field that varies slowly along the ring.
double level_of(Index atom) {
  return (atom % 2 == 0 ? -1 : 1) + 0.3 * std::cos(2 * std::numbers::pi * static_cast<double>(atom) / n);
}

/// A diagonal is a row whose entries lie n + 1 apart.
MatrixView<double> diagonal_of(Matrix<double>& a) { return {a.data(), 1, n, n + 1}; }
MatrixView<double> row_of(std::vector<double>& x) { return {x.data(), 1, n}; }

bool succeeded(const tegula::Status& status) {
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok();
}

}  // namespace

int main() {
  const Memory memory = tegula::machine().cuda_devices().empty() ? Memory::pageable : Memory::device;
  const Matrix<double> h0 = ring(level_of, -1, memory);
  const Matrix<double> s = ring([](Index) { return 1.0; }, 0.15, memory);
  Matrix<double> factor(n, n, memory);
  Matrix<double> v(n, n, memory);
  Matrix<double> h(n, n, memory);
  Matrix<double> c(n, occupied, memory);
  Matrix<double> p(n, n, memory);
  Matrix<double> ps(n, n, memory);
  tegula::fill(0, 0, v.view());

  const auto set_hamiltonian = [&](std::vector<double> charges) {
    for (double& q : charges) q = repulsion * (q - 1);
    tegula::copy(row_of(charges), diagonal_of(v));
    tegula::copy(h0.view(), h.view());
    tegula::her2k(Uplo::lower, Op::none, 0.5, v.view(), s.view(), 1, h.view());
  };

  // S never changes, so it is factored once.
  tegula::copy(s.view(), factor.view());
  if (!succeeded(tegula::potrf(Uplo::lower, factor.view()))) return 1;

  std::vector<double> levels(occupied);
  std::vector<double> assumed(n, 1);
  std::vector<double> found(n);
  double change = 1;
  for (int step = 1; step <= 50 && change > 1e-9; ++step) {
    set_hamiltonian(assumed);
    if (!succeeded(tegula::hegvd_factored(tegula::Pencil::ax_bx, Uplo::lower, h.view(), factor.view(), levels,
                                          c.view(), {.subset = tegula::IndexRange{0, occupied}}))) {
      return 1;
    }
    tegula::herk(Uplo::lower, Op::none, 2, c.view(), 0, p.view());
    tegula::hemm(Side::left, Uplo::lower, 1, p.view(), s.view(), 0, ps.view());
    tegula::copy(diagonal_of(ps), row_of(found));

    // The charges overshoot, so only a part of their change is taken.
    change = 0;
    for (Index i = 0; i < n; ++i) {
      change = std::max(change, std::abs(found[i] - assumed[i]));
      assumed[i] += 0.55 * (found[i] - assumed[i]);
    }
    std::cout << "step " << step << ": highest occupied level " << levels.back() << ", charges change by "
              << change << '\n';
  }

  // A self-consistent density commutes with the Hamiltonian that its own charges give: H P S = S P H.
  set_hamiltonian(found);
  Matrix<double> commutator(n, n, memory);
  tegula::hemm(Side::left, Uplo::lower, 1, h.view(), ps.view(), 0, commutator.view());
  tegula::hemm(Side::right, Uplo::lower, -1, h.view(), ps.view().transposed(), 1, commutator.view());
  const double error = tegula::norm(tegula::Norm::max, commutator.view());
  const double electrons = std::accumulate(found.begin(), found.end(), 0.0);
  std::cout << electrons << " electrons; the largest entry of H P S - S P H is " << error << '\n';
  return change <= 1e-9 && error < 1e-8 && std::abs(electrons - 2 * occupied) < 1e-9 ? 0 : 1;
}
