// The check of the caller's pivots.
#pragma once

#include "src/drivers/call.hpp"

namespace tegula::drivers {

/// Follows Call::begin, when the caller's stream is done with them. Pivots that tasks still have are either
/// getrf's or were checked by an earlier call.
void require_in_range(const Call& call, Block<Index> pivots);

}  // namespace tegula::drivers
