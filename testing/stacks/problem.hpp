// The routines and their flags as values, inputs for one member, and the checks of its results.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "testing/stacks/placed_stack.hpp"
#include "testing/support/spectral.hpp"

namespace tegula::test {

enum class Routine {
  potrf,
  potrs,
  posv,
  potri,
  getrf,
  getrs,
  gesv,
  getri,
  trsm,
  geqrf,
  ungqr,
  gels,
  gesvd,
  heevd,
  hegvd
};

const char* name_of(Routine routine);
bool is_among(Routine routine, std::initializer_list<Routine> routines);
bool has_b(Routine routine);
bool takes_factors(Routine routine);
bool is_eigensolver(Routine routine);

enum class Form { square, tall, wide };

/// How many singular vectors are wanted on one side.
enum class Extent { none, some, thin, full };

/// What all members of a call share. A routine ignores the fields that it does not have.
struct Call {
  Routine routine = Routine::potrf;
  Form form = Form::square;
  Uplo uplo = Uplo::lower;
  Op op = Op::none;
  Side side = Side::left;
  Diag diag = Diag::non_unit;
  Complex alpha = 1;
  Index reflectors = 0;
  GelsOptions gels = {};
  Extent u = Extent::thin;
  Extent vh = Extent::thin;
  Pencil pencil = Pencil::ax_bx;
  Vectors vectors = Vectors::apart;
  EigenOptions eigen = {};
};

std::string text(const Call& call);

/// All combinations of the routine's flags, for members whose least dimension is at least `order`.
std::vector<Call> variants(Routine routine, Precision precision, Index order);

/// The part of `a` that the call reads.
Part stored_part(const Call& call);
/// The eigenvalues that the call asks of a matrix of this order.
IndexRange wanted(const Call& call, Index order);

enum class Fault {
  none,
  nan_in_a,
  infinity_in_a,
  nan_in_b,
  breakdown,  ///< an indefinite or singular matrix, or a dependent column
  overflow,   ///< of a result
};

/// The inputs of one member.
struct Problem {
  Dense a;
  Dense b = {};
  Dense factors = {};  ///< of A, for a routine that takes them in its place
  Dense pivots = {};
  Dense tau = {};
  Fault fault = Fault::none;
};

/// The shape of A whose least dimension is `order`, and whose other one has `excess` more unless it is
/// square.
Shape shape_of(Form form, Index order, Index excess);

/// A random matrix that the routine succeeds with.
Dense typical_matrix(Random& random, const Call& call, Shape shape);
/// Adds what else the routine takes, with this many right-hand sides.
Problem problem_of(Random& random, const Call& call, Dense a, Index sides = 3);
/// The faults that a routine's inputs can have.
std::vector<Fault> faults_of(Routine routine);
/// The least dimension of A must be 2 or more, and B must have a column.
Problem spoiled(Random& random, const Call& call, Problem problem, Fault fault);

/// The routine gets A and its right-hand sides times 2 to the exponent, and the results are scaled back. So
/// members can share a problem, and still be told apart. For Cholesky's routines the exponent is even.
struct Member {
  std::shared_ptr<const Problem> problem;
  int exponent = 0;
};

Member member_of(Problem problem, int exponent = 0);

/// What a call wrote for one member. The rest is empty.
struct Results {
  Status status;
  Dense a = {};
  Dense b = {};
  Dense pivots = {};
  Dense tau = {};
  Dense values = {};
  Dense z = {};  ///< or U
  Dense vh = {};
};

bool same_bits(const Results& first, const Results& second);

/// The results solve the problem, as far as their status says that they do.
void expect_solved(Precision precision, const Call& call, const Member& member, const Results& results);

}  // namespace tegula::test
