// The host's look at pivots that the caller gives.
#pragma once

#include <algorithm>
#include <vector>

#include "src/drivers/call.hpp"

namespace tegula::drivers {

/// Follows Call::begin, and returns a copy for the routine to check. It is empty where the host cannot look:
/// ahead of a stream, in a MemoryQuery, and while tasks have the pivots, which an earlier call has then made
/// or checked.
inline std::vector<Index> pivots_to_check(Call& call, Block<Index> pivots) {
  if (pivots.rows() == 0 || pivots.storage().is_attached()) return {};
  if (call.queued() != nullptr && !call.queued()->wait_for_pivots()) return {};
  const runtime::Array& array = pivots.storage().array();
  std::vector<Index> values(pivots.rows());
  const Index bytes = pivots.rows() * array.entry_bytes;
  auto* const copy = reinterpret_cast<std::byte*>(values.data());
  if (array.device) {
    runtime::cuda::copy_now(*array.device, {array.data, bytes, 1, bytes}, {copy, bytes, 1, bytes});
  } else {
    std::copy_n(array.data, bytes, copy);
  }
  return values;
}

}  // namespace tegula::drivers
