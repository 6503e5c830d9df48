// The tasks of the QR factorization and of least squares. kernels/panels/qr.hpp says more about their
// operands.
#pragma once

#include <optional>

#include "codelets/codelets.hpp"

namespace tegula::task {

// block_reflector.cpp. V and T are turned by the hermitian_turn of the matrix that they are for.

/// A = (I - V T Vᴴ) R, for a panel that is no wider than tall.
template <Scalar T>
void geqrf(Graph& graph, Block<T> a, Block<T> tau, Block<T> v, Block<T> t);

/// V and T of the reflectors that are stored under the mask.
template <Scalar T>
void larft(Graph& graph, Mask mask, Block<T> stored, Block<T> tau, Block<T> v, Block<T> t);

/// C = (I - V T Vᴴ) C.
template <Scalar T>
void larfb(Graph& graph, Block<T> v, Block<T> t, Block<T> c, bool in_runs = false);

// equilibration.cpp

/// `sign` times the exponents of a vector of sizes.
struct Powers {
  Block<double> sizes;
  int sign;

  Powers operator()(Range part) const { return {sizes(part), sign}; }
};

/// Multiplies A's columns, and perhaps its rows, by 2 to these powers.
template <Scalar T>
void equilibrate(Graph& graph, Mask mask, Powers columns, std::optional<Powers> rows, Block<T> a);

template <Scalar T>
void copy_unless_set(Graph& graph, Block<Index> info, Block<T> a, Block<T> b);

template <Scalar T>
void make_probe(Graph& graph, Block<T> x);

void flag_ratio_above(Graph& graph, double bound, Block<double> lengths, Block<Index> flag);

void report_dependence(Graph& graph, double tolerance, Block<double> lengths, Block<double> moduli,
                       Block<Index> info);

}  // namespace tegula::task
