// The tile and block sizes of the eigensolvers, their reductions, and the SVD.
#pragma once

#include "src/runtime/plan/facts.hpp"
#include "src/runtime/plan/tiling.hpp"
#include "tegula/eigen.hpp"

namespace tegula::runtime {

struct EigenTiling {
  /// The matrix is one tile, on one worker. That is fastest on one GPU, since each stage is a chain.
  bool is_whole = false;
  /// It is whole, but the GPU has no room for the arguments beside it. They pass through in tiles.
  bool is_lean = false;
  bool on_gpus = false;
  bool has_one_stage = false;  ///< of the reduction to tridiagonal form
  bool forms_q_early = false;  ///< as src/algorithms/early_q.hpp explains
  /// The secular equations of T's halves and of the root are tasks of their own, beside the chase and the
  /// merges.
  bool conquers_halves = false;
  Index width = 1;            ///< of the block columns
  Index step = 1;             ///< of B's factorization, if the matrix is whole
  Index one_stage_block = 1;  ///< the columns whose updates wait for each other
  Index band_block = 1;       ///< the same, on the way to the band
  /// The last columns of a whole matrix, whose updates in one stage do not wait.
  Index unblocked = tuning::unblocked_on_cores;
  Index one_stage_limit = 0;  ///< the largest n at which one stage is faster
  Index reflector_block = 1;  ///< the most reflectors that are applied together
  /// The eigenvalues of one task, where cores find them by bisection. A GPU is faster at divide and conquer.
  std::optional<Index> bisection_block = {};
  /// The columns of the vectors that stay on the GPUs while another matrix passes through. It is a multiple
  /// of the width, and more than there are unless memory is short.
  Index slab = unbounded;
  Index wide_strip = 0;  ///< if set, the vectors' strips may be up to this wide
  /// The GPUs have room to find the vectors in such strips, and to copy them to a result with narrower ones.
  bool may_copy_vectors = false;
  Index leaf = 1;  ///< the most rows for which divide and conquer does without gemm

  bool has_slabs(Index n) const { return slab < n; }
  /// The columns of each strip of that many vectors.
  Index strip(Index vectors, Index gpus) const;
};

/// When several workers share a problem.
enum class Spreading { when_it_pays, if_it_must };

/// What a routine knows of its problem.
struct EigenSize {
  Index n = 0;
  Index rows = 0;  ///< of a tall matrix, whose block columns the tasks take too
  bool wants_all_vectors = false;
  Index other_bytes = 0;  ///< that a GPU must hold beside the copy of A, if that is whole
  Stages stages = Stages::automatic;
  Spreading spreading = Spreading::when_it_pays;
  std::optional<Index> applied_columns = {};  ///< if it only multiplies so many by Q, in place
};

/// The same facts, with no more GPUs than shorten the call.
CallFacts on_gpus_for_eigen(const CallFacts& facts, EigenSize size);

EigenTiling choose_eigen_tiling(const CallFacts& facts, EigenSize size);

}  // namespace tegula::runtime
