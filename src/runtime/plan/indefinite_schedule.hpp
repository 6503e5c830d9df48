// The schedule of the indefinite factorization, whose panels need all that is left of the matrix in one
// piece.
#pragma once

#include "src/runtime/plan/schedule.hpp"

namespace tegula::runtime {

/// How a panel comes to see the matrix in one piece.
enum class PanelAccess {
  direct,    ///< it is one tile, or its tiles lie side by side for whoever does the panels
  gathered,  ///< its tiles are copied into one, on a GPU that has room for both
  on_cores,  ///< no GPU has room, so a core works on the host's array, and the tiles travel for each update
};

struct IndefinitePlan {
  Index width = 1;  ///< of a panel
  PanelAccess access = PanelAccess::direct;
};

struct IndefiniteSchedule : Schedule {
  IndefinitePlan plan;
};

/// A is the call's first argument, and the pivots are its second.
IndefiniteSchedule schedule_indefinite(const CallFacts& facts, Cutting a, Index right_hand_sides);

}  // namespace tegula::runtime
