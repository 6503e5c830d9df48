// The Hermitian eigensolver and its steps. They work on a scaled copy of the matrix, in block columns.
#pragma once

#include "src/algorithms/conversion.hpp"
#include "src/runtime/plan/eigen_tiling.hpp"

namespace tegula::algorithms {

using runtime::EigenTiling;

template <Scalar T>
struct Eigenproblem {
  Uplo uplo;
  Block<T> a;
  Block<Real<T>> w;
  std::optional<Block<T>> z = {};
  std::optional<Block<T>> b = {};
  Pencil pencil = Pencil::ax_bx;
  bool b_is_factored = false;
  Range wanted = {};  ///< the eigenvalues' numbers, or all of them for an interval
  std::optional<ValueRange> interval = {};

  bool has_room_for(Index count) const { return count <= w.rows() && (!z || count <= z->cols()); }
};

/// Returns how many eigenvalues are wanted, and finds them if the outputs have room. For an interval it calls
/// `run_so_far`, which must run the graph's tasks, and then goes on with their result.
template <Scalar T>
Index heevd(Graph& graph, const EigenTiling& tiling, const Eigenproblem<T>& problem, Block<Index> info,
            const std::function<void()>& run_so_far);

/// The merges of divide and conquer keep the real vectors of two levels, of n / 2 and n / 4 columns. For a
/// complex problem those of the root are work too.
template <Scalar T>
constexpr Index merge_bytes(Index n, Index vectors) {
  return n * (3 * n / 4 + (is_complex<T> ? vectors : 0)) * Index{sizeof(Real<T>)};
}

// The generalized problem.

/// A = L⁻¹ A L⁻ᴴ, or else Lᴴ A L.
template <Scalar T>
void hegst(Graph& graph, bool inverts, Block<T> l, Block<T> a);

/// Factors B, whose lower triangle is `l`, unless it is factored. Then it overwrites `a`, a copy of A, with
/// the standard problem. That is divided by 2 to the power that it returns, which is 0 unless it might
/// underflow.
template <Scalar T>
Block<int> to_standard_form(Graph& graph, const Eigenproblem<T>& problem, Block<T> l, Block<T> a,
                            Block<int> exponent, Block<Index> info);

/// Turns the standard problem's vectors into the pencil's, and reports an overflow.
template <Scalar T>
void from_standard_form(Graph& graph, Pencil pencil, Block<T> l, Block<T> z, Block<Index> info);

// The reduction to a tridiagonal matrix, A = 2^exponent Q T Qᴴ.

template <Scalar T>
struct Reduction {
  Reduction(Graph& graph, const EigenTiling& chosen, Index n)
      : tiling(chosen),
        a(lasting_workspace<T>(graph, n, n, tiling.width)),
        tau(lasting_workspace<T>(graph, n, 1, 1)),
        t(lasting_workspace<double>(graph, n, 2, 2)),
        exponent(lasting_workspace<int>(graph, 1, 1, 1)) {
    if (tiling.conquers_halves) halves = workspace<std::byte>(graph, task::halves_bytes(n), 1);
  }

  const EigenTiling& tiling;
  /// At first A, in the lower triangle. Then the first stage's reflectors below the band, and those of the
  /// sweeps above the diagonal.
  Block<T> a;
  Block<T> tau;
  Block<double> t;  ///< T's diagonal, and its off-diagonal
  Block<int> exponent;
  /// If there is one, divide and conquer solves T's first half into it while the chase is at the second.
  std::optional<Block<std::byte>> halves;
};

struct Reducing {
  bool keeps_reflectors = true;  ///< of the sweeps
  bool from_the_end = false;     ///< A's rows and columns are reversed first
};

/// Scales A for a reduction, unless it is not finite or `info` is set: then no later task runs.
template <Scalar T>
void begin_reduction(Graph& graph, const Reduction<T>& work, bool from_the_end, Block<Index> info);

/// The same, and then reduces it in one stage or two.
template <Scalar T>
void tridiagonalize(Graph& graph, const Reduction<T>& work, Reducing how, Block<Index> info);

template <Scalar T>
void reduce_in_one_stage(Graph& graph, const Reduction<T>& work);

template <Scalar T>
void reduce_in_two_stages(Graph& graph, const Reduction<T>& work, bool keeps_reflectors);

/// Both stages, and all eigenvectors, with Q formed early. Returns the eigenvalues.
template <Scalar T>
Block<double> diagonalize_beside_q(Graph& graph, const Reduction<T>& work, Block<T> z);

/// Reduces a Hermitian matrix, given by its lower triangle, to a lower band of this width, with the updates
/// of `block` columns applied together. The reflectors are left below the band, and the upper triangle is
/// overwritten. `tau` has n entries.
template <Scalar T>
void reduce_to_band(Graph& graph, const EigenTiling& tiling, Index width, Index block, Block<T> a,
                    Block<T> tau);

/// A's lower band in LAPACK's band storage, with as many rows again for the bulges.
template <Scalar T>
Block<T> packed_band(Graph& graph, Index width, Block<T> a);

/// The reductions as the public routines return them.
template <Scalar T>
void hetrd(Graph& graph, const EigenTiling& tiling, Uplo uplo, Block<T> a, Block<Real<T>> d, Block<Real<T>> e,
           Block<T> tau, Block<Index> info);

/// Where a reduction leaves its reflectors.
template <Scalar T>
struct Reflectors {
  Block<T> a;
  Block<T> tau;
};

/// A is in the lower triangle.
template <Scalar T>
void hetrd_2stage(Graph& graph, const EigenTiling& tiling, Block<T> a, Block<Real<T>> d, Block<Real<T>> e,
                  std::optional<Reflectors<T>> q, Block<Index> info);

// The products with a reduction's Q: C = Q C, or with `adjoint` Qᴴ C.

/// For the reflectors that lie beyond a band of this width, in one triangle.
template <Scalar T>
void apply_first_stage(Graph& graph, const EigenTiling& tiling, Uplo uplo, Index width, bool adjoint,
                       Reflectors<T> q, Block<T> c);

/// For those of the sweeps, in the strict upper triangle.
template <Scalar T>
void apply_sweeps(Graph& graph, const EigenTiling& tiling, bool adjoint, Block<T> a, Block<T> c);

/// For all stages of a tridiagonal reduction.
template <Scalar T>
void apply_q(Graph& graph, const EigenTiling& tiling, Uplo uplo, bool adjoint, Reflectors<T> q, Block<T> c);

/// Overwrites hetrd's reflectors with their Q.
template <Scalar T>
void ungtr(Graph& graph, const EigenTiling& tiling, Uplo uplo, Reflectors<T> q);

// The tridiagonal eigenproblem.

/// Returns T's eigenvalues with these numbers.
Block<double> tridiagonal_values(Graph& graph, const EigenTiling& tiling, Block<double> t, double epsilon,
                                 Range wanted);

/// Returns all of T's eigenvalues, and sets its eigenvectors from number `first` on, by divide and conquer.
/// `halves` are a Reduction's.
template <std::floating_point R>
Block<double> stedc(Graph& graph, const EigenTiling& tiling, Block<double> t, Index first, Block<R> z,
                    std::optional<Block<std::byte>> halves = {});

}  // namespace tegula::algorithms
