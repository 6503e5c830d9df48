// Workspaces for blocks of reflectors, I - V T Vᴴ. They take turns, so that one block is formed while those
// before it are applied.
#pragma once

#include <vector>

#include "kernels/blas.hpp"
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {

template <Scalar T>
class ReflectorBlocks {
 public:
  struct Factors {
    Block<T> v;
    Block<T> t;
  };

  /// For up to `width` reflectors each, to be applied to rows of C. Joined tasks do not overlap, and get one.
  ReflectorBlocks(Graph& graph, int count, Index width, Block<T> c) {
    const Orientation turn = kernels::hermitian_turn(c.orientation());  // so that no product needs a copy
    for (int i = 0; i < (graph.rules().joins_tasks ? 1 : count); ++i) {
      ring_.push_back({workspace<T>(graph, c.rows(), width).turned(turn),
                       workspace<T>(graph, width, width).turned(turn)});
    }
  }

  Factors next(Index rows, Index cols) {
    const auto [v, t] = ring_[turn_++ % ring_.size()];
    return {v({0, rows}, {0, cols}), t({0, cols}, {0, cols})};
  }

 private:
  std::vector<Factors> ring_;
  std::size_t turn_ = 0;
};

inline constexpr Mask below_diagonal{.part = Part::lower, .strict = true};

}  // namespace tegula::algorithms
