// The tasks for one chunk of a stack. Members in the memory of the worker are used where they lie, and no
// tile stands for them. Others travel: as one tile if they lie side by side, and else packed together, by a
// task for each large member, and by the calling thread for small ones on the host.
#pragma once

#include "codelets/stacks.hpp"
#include "src/algorithms/workspace.hpp"
#include "src/matrix/stack.hpp"

namespace tegula::algorithms {

/// The numbers of some members: those of a list, or else `count` from `first` on.
struct Selection {
  std::span<const Index> list;
  Index first = 0;
  Index count = 0;

  Index operator[](Index k) const { return list.empty() ? first + k : list[first + k]; }
};

/// Whether members like this one can go from one GPU to another. `is_listed` says that a table describes
/// them.
bool can_travel(std::span<const matrix::AnyStack> stacks, Index member, bool is_listed);

class StackChunk {
 public:
  /// Adds the tasks. `job` has the request and the largest sizes. `gpu` is a place among the workers' GPUs.
  StackChunk(Graph& graph, char precision, const kernels::stacks::Job& job,
             std::span<const matrix::AnyStack> stacks, Selection members, std::optional<int> gpu);

  const Selection& members() const { return members_; }
  Index tiles() const { return tiles_; }
  const runtime::Storage& info() const { return *info_.storage; }

  /// Once the graph has run: hands back what the calling thread has packed, and returns each member's `info`.
  std::span<const Index> finish() const;

 private:
  /// An operand whose members lie one after the other, at these places.
  struct Packed {
    const matrix::AnyStack* stack;
    Owned<std::byte> bytes;
    std::vector<Index> places;
    std::vector<Block<std::byte>> tiles;  ///< of the members, if tasks copy them
  };

  Block<std::byte> tile_over(Graph& graph, Tile<std::byte> bytes, std::optional<int> device);
  Packed pack(Graph& graph, const matrix::AnyStack& stack);
  void assign(Graph& graph, bool is_binding = false) const;

  Selection members_;
  std::optional<int> gpu_;
  Owned<Index> info_;
  std::vector<Packed> packed_;
  Index tiles_ = 2;
};

}  // namespace tegula::algorithms
