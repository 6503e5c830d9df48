// The kernels of the eigensolvers and the SVD that are written once, as steps (kernels/core/steps.hpp), in
// the headers named below. kernels/step_instances.hpp compiles them for each kind of worker.
#pragma once

#include <algorithm>
#include <limits>

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

// kernels/entrywise/conversion.hpp

/// What becomes of the entries on their way from one matrix to another.
struct Conversion {
  Mask mask = {};         ///< of the target
  bool reversed = false;  ///< the last row and column become the first
  int scaling = 0;        ///< they are multiplied by 2 to the power of this times the exponent
};

/// B = A, in B's type. A may be B unless it is reversed.
template <Scalar From, Scalar To, class Worker>
void convert(Worker& worker, Conversion how, const int* exponent, Tile<From> a, Tile<To> b);

/// The exponent of the largest of some sizes, less `wanted`. The first that is not finite is reported through
/// `info`, unless that is set already, as minus its place.
template <class Worker>
void find_exponent(Worker& worker, Tile<double> sizes, int wanted, int* exponent, Index* info);
inline constexpr Index exponent_scratch_bytes = 2048;

/// exponent = min(exponent + weight other + constant, most)
struct ExponentSum {
  int weight = 1;
  int constant = 0;
  int most = std::numeric_limits<int>::max();
};

template <class Worker>
void add_exponents(Worker& worker, ExponentSum sum, const int* other, int* exponent);

/// Moves each entry of a column that lies outside [lowest, highest] to the nearer end.
template <std::floating_point R, class Worker>
void clamp(Worker& worker, R lowest, R highest, Tile<R> values);

/// Turns A upside down.
template <Scalar T, class Worker>
void reverse_rows(Worker& worker, Tile<T> a);

/// A and B trade their entries, and the last column of each becomes the first of the other.
template <Scalar T, class Worker>
void swap_mirrored(Worker& worker, Tile<T> a, Tile<T> b);

/// band(i - j, j) = A(i, j) from the diagonal to `width` below it, and 0 further down.
template <Scalar T, class Worker>
void take_band(Worker& worker, Index width, Tile<T> a, Tile<T> band);

/// Adds up the blocks, each as wide as `sum`, that lie side by side in `terms`.
template <Scalar T, class Worker>
void sum_blocks(Worker& worker, Tile<T> terms, Tile<T> sum);

/// Turns each column so that its largest entry is real and positive.
template <Scalar T, class Worker>
void normalize_phases(Worker& worker, Tile<T> z);
constexpr Index phase_scratch_bytes(Index cols) { return scratch_bytes<double>(cols + 8, 256 + 4); }

// A real tridiagonal matrix T is an n × 2 array, of the diagonal and the off-diagonal. Its norm is below
// 2^505. `epsilon` is that of the precision in which the caller wants results.

// kernels/spectral/bisection.hpp

inline constexpr Index survey_scratch_bytes = 4096;

/// Sets `values` to T's eigenvalues from number `first` on.
template <class Worker>
void bisect(Worker& worker, Tile<double> t, double epsilon, Index first, Tile<double> values);

/// How many eigenvalues of 2^exponent T are at most `lower`, and at most `upper`.
template <class Worker>
void count_eigenvalues(Worker& worker, Tile<double> t, const int* exponent, double lower, double upper,
                       Index* counts);

// kernels/spectral/divide.hpp and kernels/spectral/divide_tridiagonal.hpp

/// One of the 2^level nearly equal parts of n rows.
struct Node {
  Index n = 0;
  int level = 0;
  Index number = 0;

  static constexpr Node holding(Index row, Index n, int level) {
    return {n, level, (((row + 1) << level) - 1) / n};
  }
  /// The level at which no node has more than `size` rows. It is not the root's.
  static constexpr int level_for(Index n, Index size) {
    int level = 1;
    while (size << level < n) ++level;
    return level;
  }

  constexpr Range rows() const { return {number * n >> level, (number + 1) * n >> level}; }
  constexpr Node child(int half) const { return {n, level + 1, 2 * number + half}; }
  /// Its place among the nodes of all levels.
  constexpr Index id() const { return (Index{1} << level) + number; }
};

Index tree_bytes(Index n);
Index divide_scratch_bytes(Index n);

/// Finds all of T's eigenvalues, and writes in `tree` how each node's eigenvectors follow from its
/// children's.
template <class Worker>
void divide_and_conquer(Worker& worker, Tile<double> t, double epsilon, std::byte* tree, double* values);

// kernels/spectral/divide_bidiagonal.hpp. An upper bidiagonal B is stored as T is, with the same bounds on
// its norm. Its tree has the order n + 1, and so have `values` and the vectors: the last of each is surplus.

/// Finds B's singular values in descending order, and the tree of its right vectors.
template <class Worker>
void divide_bidiagonal(Worker& worker, Tile<double> b, double epsilon, std::byte* tree, double* values);

/// The tree of the left vectors, from that of the right ones. `n` is their order.
template <class Worker>
void turn_left(Worker& worker, Index n, Tile<std::byte> right, Tile<std::byte> left);

// kernels/spectral/merge.hpp. The eigenvectors of one level's nodes are stacked: each node has its own rows,
// and the first columns. Only the root's are in the order of their values.

/// The eigenvectors of all nodes of a level.
template <std::floating_point R, class Worker>
void form_leaves(Worker& worker, std::byte* tree, int level, Tile<R> vectors);

/// One child's rows of some of a node's eigenvectors: `vectors` starts at column `first` of the node's, and
/// gets the share of `child`, which starts at column `child_first` of the child's. The share of the child's
/// first columns must come first.
struct Merge {
  Node node;
  int half = 0;
  Index child_first = 0;
  Index first = 0;
};

template <std::floating_point R, class Worker>
void merge_vectors(Worker& worker, std::byte* tree, Merge merge, Tile<R> child, Tile<R> vectors);

}  // namespace tegula::kernels

/// Expands `MACRO(From, To)` for the changes of type that the eigensolvers and the mixed solvers make.
#define TEGULA_FOR_EACH_CONVERSION(MACRO)           \
  MACRO(float, float)                               \
  MACRO(double, double)                             \
  MACRO(std::complex<float>, std::complex<float>)   \
  MACRO(std::complex<double>, std::complex<double>) \
  MACRO(float, double)                              \
  MACRO(double, float)                              \
  MACRO(std::complex<float>, std::complex<double>)  \
  MACRO(std::complex<double>, std::complex<float>)  \
  MACRO(std::complex<float>, double)                \
  MACRO(std::complex<double>, double)               \
  MACRO(float, std::complex<float>)                 \
  MACRO(double, std::complex<double>)
