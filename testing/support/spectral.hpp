// Calls of the reductions and the eigensolvers on plain matrices, and checks of their results. Each call
// fails the test if it changes a byte that is not part of its result.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "testing/support/trial.hpp"

namespace tegula::test {

/// edge_sizes(), and sizes around the band's width, the groups of sweeps, and the largest problem
/// that runs in the calling thread.
std::vector<Size> spectral_sizes();

Dense column(Index n, const std::function<double(Index)>& entry);
/// `e` has one entry fewer than `d`.
Dense tridiagonal(const Dense& d, const Dense& e);
Dense diagonal(const Dense& d);

/// All of a matrix that a routine overwrites, with junk in the triangle that it must not read.
PlacedMatrix overwritten(Trial& trial, Uplo uplo, Dense a);

/// Where eigenvectors, or the reflectors of two stages, go.
enum class Vectors { none, apart, in_place };

struct Reduced : Reduction {
  Status status;
};

Reduced run_hetrd(Trial& trial, Uplo uplo, const Dense& a);
Reduced run_hetrd_2stage(Trial& trial, Uplo uplo, const Dense& a, Vectors q = Vectors::apart);
Dense run_unmtr(Trial& trial, Side side, Uplo uplo, Op op, const Reduction& reduction, const Dense& c);
Dense run_unmtr_2stage(Trial& trial, Side side, Op op, const Reduction& reduction, const Dense& c);

using Subset = decltype(EigenOptions::subset);

/// An interval that holds just this range of an ascending spectrum. Its ends lie in the gaps, or at ±`far`.
ValueRange interval_of(const Dense& spectrum, IndexRange range, double far = infinity);

struct Request {
  Uplo uplo = Uplo::lower;
  Vectors vectors = Vectors::apart;
  EigenOptions options = {};
  /// The most pairs that the outputs take. By default they take what can be asked for, or more.
  std::optional<Index> room = {};
  std::optional<Pencil> pencil = {};  ///< for a generalized problem
  bool factored = false;              ///< whether B is given by its factor
};

/// All pairs. Successive trials alternate between one and two stages.
Request any_request(Trial& trial);

struct Solved : Eigenpairs {
  EigenStatus status;
  Dense factor;  ///< B's triangle after the call
};

/// Calls heevd, hegvd or hegvd_factored.
Solved solve(Trial& trial, const Request& request, const Dense& a, const Dense& b = {});

/// Q is unitary, and A = Q T Qᴴ.
void expect_reduction(Precision precision, const Dense& a, const Reduction& reduction, const Dense& q);

/// Two results of a reduction of the random matrix A agree as far as its sensitivity lets them.
void expect_same_but_for_rounding(Precision precision, const Dense& a, const Dense& result,
                                  const Dense& expected, const char* name);

/// The values ascend, and are those of the spectrum from number `first` on.
void expect_values(Precision precision, const Dense& values, const Dense& spectrum, Index first = 0);

/// In each vector the first of the largest entries is real and positive.
void expect_phases(Precision precision, const Dense& vectors);

/// The call has succeeded with `count` ascending values and, unless it gave none, with their vectors.
void expect_eigenpairs(Precision precision, const Dense& a, const Solved& solved, Index count);

/// Whether the two are the same, down to the signs of zeros.
bool same_bits(const Dense& a, const Dense& b);

}  // namespace tegula::test
