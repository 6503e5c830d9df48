// All that is decided about a call before it has any task: its tiles, who runs its graph, where the tasks may
// go, and whether they are joined. A driver chooses one schedule, and nothing changes it afterwards.
#pragma once

#include <initializer_list>

#include "src/runtime/graph/graph.hpp"
#include "src/runtime/plan/eigen_tiling.hpp"

namespace tegula::runtime {

struct Schedule {
  Extent size;  ///< of the main operand
  Index tile_size = 1;
  std::vector<Tiling> tilings = {};  ///< of the call's arguments, if these are views
  /// False if the tiles were fitted to this problem and these workers. Others, such as the user's, may be too
  /// small.
  bool has_given_tiles = true;
  /// The block columns of an eigensolver's copy of A, if the user's tile size sets their width.
  std::optional<Tiling> copy_tiling = {};
  Graph::Rules rules = {};
};

/// An operand as the algorithm sees it, and the tiles that this is fastest on.
struct Cutting {
  template <class Block>
  requires requires(Block block) { block.storage(); }
  Cutting(Block block, TileShape wanted = TileShape::squares)  // NOLINT(*-explicit-*)
      : storage(&block.storage()),
        size{block.rows(), block.cols()},
        transposed(block.orientation().transposed),
        shape(wanted) {}

  const Storage* storage;
  Extent size;
  bool transposed;
  TileShape shape;
  bool is_for_lu = false;
};

/// For a matrix that LU factors.
inline Cutting for_lu(Cutting a) {
  a.shape = TileShape::columns;
  a.is_for_lu = true;
  return a;
}

/// A call that needs a result before it can add its last task runs as several graphs.
enum class Graphs { one, several };

/// What follows from the options and the workers alone.
Graph::Rules usual_rules(const CallFacts& facts, Graphs graphs);

/// The first cutting is the main operand's, and decides the tile size. Operands without one get squares.
Schedule schedule_tiles(const CallFacts& facts, std::initializer_list<Cutting> cuttings,
                        Graphs graphs = Graphs::one);

/// For a product, whose result is C.
Schedule schedule_product(const CallFacts& facts, Cutting c);

/// For solves with triangles of A and so many right-hand sides. If these are few and one GPU holds A, each
/// operand is one tile, so that each triangle takes one kernel. Otherwise `main` is as for schedule_tiles.
Schedule schedule_solve(const CallFacts& facts, Cutting main, Cutting a, Index right_hand_sides);

/// For the condition estimate, which solves with a few columns in each of several graphs.
Schedule schedule_estimate(const CallFacts& facts, Cutting factors);

/// For a tall A. With `follows_suspicion`, the rank test ends in gated tasks that are mostly skipped. To make
/// that cheap they are joined into one, if one worker can hold all of A.
Schedule schedule_least_squares(const CallFacts& facts, Cutting a, Cutting b, bool follows_suspicion);

struct EigenSchedule : Schedule {
  EigenTiling eigen;
};

/// For the eigensolvers, their reductions and the SVD. `strips` are the operands that get vectors.
EigenSchedule schedule_eigen(const CallFacts& facts, Cutting a, EigenSize size,
                             std::initializer_list<std::optional<Cutting>> strips = {},
                             Graphs graphs = Graphs::one);

/// The schedule itself is that of the last graph, which falls back on double precision or else copies X out.
struct MixedSchedule : Schedule {
  bool tries_single = false;
  std::optional<Index> width = {};  ///< of the factors' block columns, unless they follow A's tiles
  bool inverts_blocks = false;      ///< for the solves with those factors
  Graph::Rules factoring = {};
  Graph::Rules iterating = {};
};

/// A's cutting is for_lu's, or for Cholesky has TileShape::triangle.
MixedSchedule schedule_mixed(const CallFacts& facts, Cutting a, Index right_hand_sides);

}  // namespace tegula::runtime
