// What the benchmark needs to know of a routine.
#pragma once

#include <span>
#include <vector>

#include "src/cli/bench/peer.hpp"
#include "src/cli/bench/residual.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

struct Shape {
  Index m = 0;  ///< equal to n, unless the routine is rectangular
  Index n = 0;
  Memory memory = Memory::pageable;
};

template <Scalar T>
struct Outputs {
  std::vector<MatrixView<T>> matrices;
  std::span<Index> pivots;
};

template <Scalar T>
class Problem {
 public:
  virtual ~Problem() = default;

  /// The leading terms of the operation count, for real numbers.
  virtual double real_flops() const = 0;
  /// Sets what a call overwrites to the input; it is the same each time.
  virtual void reset() = 0;
  /// The timed call.
  virtual Status run() = 0;
  /// The same work on the same arrays, by the peer.
  virtual PeerCall prepare(Peer<T>& peer) = 0;
  /// The arrays that hold the result.
  virtual Outputs<T> outputs() = 0;
  /// The largest scaled test ratio of the result.
  virtual double error(CheckMethod method) = 0;
};

}  // namespace tegula::cli
