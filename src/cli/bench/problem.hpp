// What the benchmark needs to know of a routine.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/cli/bench/peer.hpp"
#include "src/cli/check/residual.hpp"
#include "src/cli/support/spread_matrix.hpp"
#include "tegula/eigen.hpp"
#include "tegula/matrix.hpp"
#include "tegula/mixed.hpp"
#include "tegula/stack.hpp"

namespace tegula::cli {

/// The size and the options of one call, and where its matrices lie.
struct ProblemSpec {
  Index m = 0;  ///< equal to n, unless the routine is rectangular
  Index n = 0;
  Memory memory = Memory::pageable;
  bool values_only = false;
  EigenOptions eigen = {};  ///< a subset is by index
  std::optional<Index> block = {};
  std::optional<Index> count = {};  ///< the call is then on a stack, which is never block-cyclic

  Place place() const { return {memory, block}; }
};

/// How a call ended, on one matrix or on a stack.
class [[nodiscard]] CallStatus {
 public:
  CallStatus() = default;
  CallStatus(const Status& status) : failure_(status.ok() ? "" : status.message()) {}  // NOLINT(*-explicit-*)
  CallStatus(const StackStatus& status)                                                // NOLINT(*-explicit-*)
      : failure_(status.ok() ? "" : status.message()) {}

  bool ok() const { return failure_.empty(); }
  const std::string& message() const { return failure_; }

 private:
  std::string failure_;
};

/// Of a stack, these are the first member's. The arrays of the others follow.
template <Scalar T>
struct Outputs {
  std::vector<MatrixView<T>> matrices;
  std::span<Index> pivots;
  std::vector<std::span<Real<T>>> reals = {};
};

/// The test ratio of a result that does not even have the right form.
inline constexpr double no_result = std::numeric_limits<double>::infinity();

/// What unproven values should be, and the test ratio of the result that proves it.
struct Reference {
  std::vector<double> values;
  double error = 0;
};

/// A routine with its arguments. The constructor allocates them and must touch no entry: the simulator makes
/// a problem whose matrices have no memory behind them, and calls only run().
template <Scalar T>
class Problem {
 public:
  virtual ~Problem() = default;

  /// The members, if the call is on a stack.
  virtual std::optional<Index> count() const { return {}; }
  /// The leading terms of the operation count of one matrix, for real numbers.
  virtual double real_flops() const = 0;
  /// Sets what a call overwrites to the input; it is the same each time.
  virtual void reset() = 0;
  /// The timed call.
  virtual CallStatus run() = 0;
  /// How the last call went, if it is a mixed solver.
  virtual std::optional<MixedStatus> refinement() const { return {}; }
  /// The same work on the same arrays, by the peer.
  virtual PeerCall prepare(Peer<T>& peer) = 0;
  /// The arrays that hold the result.
  virtual Outputs<T> outputs() = 0;
  /// The largest scaled test ratio of the result.
  virtual double error(CheckMethod method) = 0;
  /// The member of a stack that had it.
  virtual Index worst_member() const { return 0; }

  /// The result's eigenvalues or singular values, over their scale in spectrum.hpp, if error() cannot tell
  /// that they are the right ones: that takes all the vectors. A stack's come member by member.
  virtual std::vector<double> unproven_values() { return {}; }
  /// The same values from a call with all the vectors, which overwrites the result.
  virtual Reference reference(CheckMethod /*method*/) { return {}; }
};

}  // namespace tegula::cli
