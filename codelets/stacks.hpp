// The tasks of a call on stacks. Their operands are plain bytes, and `precision` is LAPACK's letter.
#pragma once

#include "kernels/stacks/job.hpp"
#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

/// A job, and the tiles that hold those of its arrays that travel. The others are used where they lie.
struct StackTask {
  struct Travel {
    std::optional<Block<std::byte>> tile = {};  ///< the operand's `base` is its first byte
    bool is_written = false;
    /// The members lie side by side in the tile's columns, so they take on the leading dimension of its copy.
    bool follows_columns = false;
    Index entry_bytes = 1;
  };

  kernels::stacks::Job job;
  std::array<Travel, kernels::stacks::most_operands> travels = {};
  /// One column for each operand, if the members are listed.
  std::optional<Block<kernels::stacks::Member>> table = {};
};

/// Of one member. Small ones count for more than their arithmetic.
double stack_flops(char precision, const kernels::stacks::Job& job);
Index stack_work_bytes(char precision, const kernels::stacks::Job& job, bool on_gpu);

void run_stack(runtime::Graph& graph, char precision, const StackTask& work, Block<Index> info, bool on_gpu);

/// Copies a member's columns to where they follow each other without gaps, or back.
void pack(runtime::Graph& graph, Block<std::byte> member, Block<std::byte> packed);
void unpack(runtime::Graph& graph, Block<std::byte> packed, Block<std::byte> member);

}  // namespace tegula::task
