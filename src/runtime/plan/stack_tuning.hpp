// As tuning.hpp, for calls on stacks.
#pragma once

#include "src/runtime/plan/tuning.hpp"

namespace tegula::tuning {

// ---- Which members go through a task together

/// Members of a list are padded to the largest whose size falls in the same of so many classes to an octave.
inline constexpr double size_classes_an_octave = 4;
/// A member's work arrays are indexed by an int, and from this order on one matrix alone keeps a GPU busy.
inline constexpr Index most_member_entries = Index{1} << 26;
inline constexpr Index most_member_order = 4096;
/// Beyond this order, one stage for many eigenproblems is slower than two stages for each.
inline constexpr double most_reduced_order = 3200;
/// On a GPU a stack's columns take longer than one matrix's, so it needs another member for so many rows.
inline constexpr Index rows_per_needed_member = 512;
inline constexpr Index most_needed_members = 128;
/// One call keeps a core busy for so many rows.
inline constexpr Index rows_per_busy_core = 200;
/// A larger member would leave a core's caches, and all cores' work arrays would be many times its size.
inline constexpr Index most_entries_on_a_core = Index{2048} * 2048;

// ---- Chunks

/// With less arithmetic, one core is done before the workers would be under way.
inline constexpr double small_stack_flops = 4e6;
/// Several for each core, so that they end together. They must repay their tasks, and let progress show.
inline constexpr double chunks_per_core = 8;
inline constexpr double least_core_chunk_flops = 2e6;
inline constexpr double most_core_chunk_flops = 4e9;
/// A grid counts its crews in 32 bits.
inline constexpr Index most_chunk_members = Index{1} << 22;
/// This much fills a GPU with members of any order.
inline constexpr Index most_chunk_bytes = Index{4} << 30;
/// Each of four lanes takes a chunk, and another is on its way.
inline constexpr Index room_per_chunk = 5;
/// For a member's status and its lines in the table, and for the rounding of a chunk's tiles.
inline constexpr Index member_extra_bytes = 256;
inline constexpr Index chunk_extra_bytes = Index{16} << 10;
/// Chunks that travel: so many for each GPU, within these bounds on their copies.
inline constexpr Index chunks_per_gpu = 4;
inline constexpr Bounds travelling_chunk_bytes{Index{16} << 20, Index{256} << 20};
/// A smaller member of a list does not repay a tile of its own. On the host it is packed with the others.
inline constexpr Index least_travelling_member_bytes = Index{128} << 10;
/// StarPU's records of so many tiles take some 100 MiB. A call with more runs as several graphs.
inline constexpr Index most_tiles_of_a_stack_graph = 2048;

// ---- Several GPUs

/// What stacks reach of a GPU's speed, by the flops that their costs count.
inline constexpr double stack_share_of_peak = 0.05;
/// One GPU is done with less before others would have their copies.
inline constexpr double least_seconds_to_spread_stack = 5e-4;
/// A GPU with so many times less room than another would make all chunks small, and is left out.
inline constexpr Index most_room_ratio = 4;
/// The links are mostly faster than their nominal rate, and all GPUs copy at once.
inline constexpr double most_travel_per_work = 2;

}  // namespace tegula::tuning
