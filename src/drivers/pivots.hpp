// Pivots as operands of a call.
#pragma once

#include <span>

#include "src/drivers/call.hpp"

namespace tegula::drivers {

/// The first `count` pivots, which the call sets.
Block<Index> output_pivots(Call& call, std::span<Index> pivots, Index count);
Block<Index> output_pivots(Call& call, TilePivots& pivots, Index count);

/// The pivots of a factorization of order n.
Block<Index> input_pivots(Call& call, std::span<const Index> pivots, Index n);
Block<Index> input_pivots(Call& call, const TilePivots& pivots, Index n);

/// Follows Call::begin, when the caller's stream is done with them. Pivots that tasks still have are either
/// getrf's or were checked by an earlier call.
void require_in_range(const Call& call, Block<Index> pivots);

}  // namespace tegula::drivers
