// Workspaces for blocks of reflectors, I - V T Vᴴ. They take turns, so that one block is formed while those
// before it are applied.
#pragma once

#include <optional>
#include <vector>

#include "kernels/core/blas.hpp"
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {

template <Scalar T>
class ReflectorBlocks {
 public:
  struct Factors {
    Block<T> v;
    Block<T> t;
  };

  /// For rows of C. Joined tasks do not overlap, and get one workspace instead of `count`.
  ReflectorBlocks(Graph& graph, int count, Block<T> c)
      : graph_(graph), c_(c), ring_(graph.rules().joins_tasks ? 1 : count) {}

  /// Each workspace is made when it is needed, so together they are no wider than the reflectors.
  Factors next(Index rows, Index cols) {
    std::optional<Factors>& own = ring_[turn_++ % ring_.size()];
    if (!own || own->t.cols() < cols) {
      const Orientation turn = kernels::hermitian_turn(c_.orientation());  // so that no product needs a copy
      own = {workspace<T>(graph_, c_.rows(), cols).turned(turn),
             workspace<T>(graph_, cols, cols).turned(turn)};
    }
    return {own->v({0, rows}, {0, cols}), own->t({0, cols}, {0, cols})};
  }

 private:
  Graph& graph_;
  Block<T> c_;
  std::vector<std::optional<Factors>> ring_;
  std::size_t turn_ = 0;
};

}  // namespace tegula::algorithms
