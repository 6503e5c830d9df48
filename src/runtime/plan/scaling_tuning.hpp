// The numbers by which a call uses several like GPUs, each with its reason. They were chosen in simulation,
// for the two nodes of H100s in src/simulator/nodes.
#pragma once

#include "src/runtime/plan/tuning.hpp"

namespace tegula::tuning {

// ---- How many GPUs

/// More GPUs get less work each, and lengthen the critical path by smaller tiles and more copies. So g of
/// them need g² times this much work. A reduction to a band passes data round several times for each panel.
inline constexpr double least_seconds_per_gpu = 1.8e-3;
inline constexpr double least_eigen_seconds_per_gpu = 40e-3;
/// Without NVLink, let the products take r times as long as one copy of the entries that every GPU reads.
/// Each GPU's own bus then serves up to `gpus_per_bus` × r of them, and the host, through which all copies
/// go, the root of `gpus_per_host` × r.
inline constexpr double gpus_per_bus = 2.2;
inline constexpr double gpus_per_host = 8;
/// In the place of that, if the matrix must also leave one GPU and return through its bus.
inline constexpr double gpus_per_holder = 4;
/// An operand is thin beside one that is so many times as wide. Its tasks then go to that one's tiles.
inline constexpr Index thin_ratio = 8;
/// Fewer GPUs must have room for the operands this many times, which leaves enough for workspaces and panels.
inline constexpr Index room_per_operand = 2;
/// And this much for the lanes' scratch, or a small call might be left to a GPU that is nearly full.
inline constexpr Index spare_bytes = Index{256} << 20;
/// Squares, and LU's block columns, shrink for no more GPUs than this. Beyond, their many tasks cost more
/// than they gain.
inline constexpr Index most_gpus_for_tiles = 4;

// ---- LU

/// A panel's strips are halved until each GPU has so many times their width left to update. The critical path
/// then takes about as long as the updates.
inline constexpr Index columns_per_strip_column = 5;
/// But only into so many. A panel has none if they would be narrower than this, since their products are
/// slow.
inline constexpr Index most_strips_a_panel = 4;
inline constexpr Index narrowest_strip = 512;
/// One GPU in so many hands a block column to another, if each has at least this many. More would overshoot.
inline constexpr Index gpus_per_relieved_gpu = 4;
inline constexpr Index least_columns_to_relieve = 3;

// ---- The eigensolvers and the SVD

/// The waiting updates of the band reach the GPUs in so many pieces, so that most travel while one is
/// applied.
inline constexpr Index pieces_of_a_band_update = 4;
/// The lanes' tasks on strips of vectors take at most this part of a GPU's room.
inline constexpr Index strip_percent = 65;
/// Beside the working copy of a reduction in one stage, a GPU needs room for so many columns: the waiting
/// updates, and the tiles on their way in and out.
inline constexpr Index lean_scratch_columns = 2048;

}  // namespace tegula::tuning
