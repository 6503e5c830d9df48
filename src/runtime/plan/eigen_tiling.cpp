#include "src/runtime/plan/eigen_tiling.hpp"

#include <algorithm>
#include <bit>

#include "kernels/spectral/one_stage.hpp"
#include "kernels/spectral/tree.hpp"
#include "src/runtime/plan/gpu_count.hpp"
#include "src/runtime/plan/scaling_tuning.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

using namespace tuning;

EigenTiling in_columns(Index width, bool on_gpus) {
  return {.on_gpus = on_gpus,
          .width = width,
          .step = width,
          .one_stage_block = one_stage_block.clamp(width),
          .band_block = band_block.clamp(width),
          .reflector_block = std::max(width, least_reflector_block),
          .bisection_block = on_gpus && !workers().has_opencl() ? std::nullopt : std::optional(width),
          .leaf = std::min(width, on_gpus ? leaf_on_cuda : leaf_elsewhere)};
}

/// One tile, with the blocks that `tiling` has for its columns.
EigenTiling made_whole(EigenTiling tiling, Index n) {
  tiling.is_whole = true;
  tiling.one_stage_limit = tiling.on_gpus ? one_stage_in_users_tile : one_stage_on_cores;
  tiling.width = tiling.step = n;
  if (tiling.bisection_block) tiling.bisection_block = n;
  return tiling;
}

/// The order of the largest matrix that the shared memory of each GPU holds.
Index resident_size(Index entry_bytes) {
  constexpr Index search_step = 16;
  Index n = kernels::hetd2_max_rows(entry_bytes);
  for (const Gpu& gpu : workers().gpus()) {
    const cuda::Multiprocessors& own = gpu.multiprocessors;
    while (kernels::hetd2_shared_bytes(n, kernels::hetd2_columns(n, own.count, entry_bytes), entry_bytes) >
           own.shared_bytes)
      n -= search_step;
  }
  return n;
}

EigenTiling whole_on_a_gpu(Index n, Index entry_bytes) {
  const bool is_double_complex = entry_bytes == sizeof(std::complex<double>);
  return {.is_whole = true,
          .on_gpus = true,
          .width = n,
          .step = (n > large_pencil_order ? 2 : 1) * whole_pencil_step,
          .one_stage_block = whole_one_stage_block,
          .band_block = whole_band_block.clamp(
              static_cast<Index>(std::bit_ceil<std::uint64_t>(n / rows_per_band_column))),
          .unblocked = resident_size(entry_bytes),
          .one_stage_limit = is_double_complex ? one_stage_double_complex : one_stage_on_a_gpu,
          .reflector_block = whole_reflector_block,
          .leaf = leaf_on_cuda};
}

/// Each panel's block column goes to a core and back, so they are narrow. The vectors stay on the devices.
EigenTiling on_opencl(Index n, Index column, Index room) {
  const auto fits = [&](Index width) { return eigen_columns_per_task * width * column <= task_room(room); };
  Index width = n < large_opencl_order ? opencl_column.least : opencl_column.most;
  while (width > narrowest_opencl_eigen_column && !fits(width)) width /= 2;
  EigenTiling tiling = in_columns(width, true);
  tiling.band_block = std::min(width, opencl_band_block);
  tiling.leaf = std::min(width, leaf_elsewhere);
  tiling.wide_strip = eigen_column.most;
  while (tiling.wide_strip > width && !fits(tiling.wide_strip)) tiling.wide_strip /= 2;
  return tiling;
}

EigenTiling in_columns_on_cuda(Index n, Index gpus, Index column, Index room) {
  const Index share = n / eigen_columns_per_gpu / gpus;
  Index width = eigen_column.clamp(static_cast<Index>(std::bit_floor<std::uint64_t>(share)));
  while (width > narrowest_eigen_column && usual_lanes * eigen_columns_per_task * width * column > room)
    width /= 2;
  EigenTiling tiling = in_columns(width, true);
  tiling.band_block = std::min(tiling.band_block, width);
  return tiling;
}

/// Sets the slab to half of the `columns` that all GPUs together have room for, unless those hold the matrix
/// and half as much again.
EigenTiling within(EigenTiling tiling, Index n, Index columns) {
  if (3 * n > 2 * columns) tiling.slab = std::max<Index>(1, columns / 2 / tiling.width) * tiling.width;
  return tiling;
}

/// The GPUs that will do the products. One stage has few, and with OpenCL it would move a tile for each
/// column.
Index useful_gpus(const CallFacts& facts, Spreading spreading) {
  if (facts.gpus() == 0 || facts.has_cuda()) return facts.gpus();
  return std::ranges::count_if(workers().gpus(), [&](const Gpu& gpu) {
    return (gpu.has_double || !facts.is_double()) && spreading != Spreading::if_it_must;
  });
}

EigenTiling on_cores(const CallFacts& facts, EigenSize size) {
  const Index most = size.spreading == Spreading::if_it_must ? whole_one_stage_on_cores : whole_on_cores;
  if (!facts.has_workers || (size.rows * size.n <= most * most && facts.takes_shortcuts()))
    return made_whole(in_columns(whole_block_on_cores, false), size.n);
  const TileWishes wishes{.deterministic = facts.is_deterministic(), .on_cores = facts.gpus() == 0};
  return in_columns(choose_tile_size(TileShape::columns, {size.n, size.n}, facts.entry_bytes(), wishes),
                    false);
}

/// What one GPU holds of a whole problem.
Index whole_bytes(const CallFacts& facts, EigenSize size) {
  const Index scratch = std::min(whole_scratch_factor * size.n, whole_scratch_columns);
  return facts.copied_bytes() + size.other_bytes + size.n * facts.entry_bytes() * (size.n + scratch);
}

Index lean_bytes(const CallFacts& facts, EigenSize size) {
  return size.n * facts.entry_bytes() * (size.n + std::min(size.n, lean_scratch_columns));
}

/// The sweeps are applied fastest to one wide strip of vectors on each GPU. Unlike cards need more strips, to
/// take unequal shares.
EigenTiling with_wide_strips(EigenTiling tiling, const CallFacts& facts, EigenSize size, Index room) {
  const auto is_alike = [](const Gpu& gpu) { return gpu.rates == workers().gpus().front().rates; };
  if (tiling.has_slabs(size.n) || !std::ranges::all_of(workers().gpus(), is_alike)) return tiling;
  const Index columns = room / (size.rows * facts.entry_bytes());
  tiling.wide_strip = (columns * strip_percent / 100 / usual_lanes / tiling.width - 1) * tiling.width;
  const Index copies = whole_bytes(facts, size) + size.n * size.n * facts.entry_bytes();
  tiling.may_copy_vectors = copies / facts.gpus() <= room * strip_percent / 100;
  return tiling;
}

EigenTiling on_gpus(const CallFacts& facts, EigenSize size, Index gpus) {
  const Index n = size.n;
  const Index entry_bytes = facts.entry_bytes();
  const Index column = size.rows * entry_bytes;
  const Index whole = whole_bytes(facts, size);
  const Index room = gpu_room(whole, facts.is_deterministic());
  if (workers().has_opencl()) return within(on_opencl(n, column, room), n, gpus * room / column);
  const bool one_is_enough = gpus == 1 || (n <= whole_beside_other_gpus && facts.takes_shortcuts()) ||
                             size.spreading == Spreading::if_it_must;
  if (one_is_enough && whole <= room) return whole_on_a_gpu(n, entry_bytes);
  if (gpus == 1 && size.spreading == Spreading::if_it_must && lean_bytes(facts, size) <= room) {
    EigenTiling tiling = whole_on_a_gpu(n, entry_bytes);
    tiling.is_lean = true;
    return tiling;
  }
  const EigenTiling tiling = within(in_columns_on_cuda(n, gpus, column, room), n, gpus * room / column);
  return gpus > 1 ? with_wide_strips(tiling, facts, size, room) : tiling;
}

/// On each lane, since the root of divide and conquer takes both its own and that of the halves.
bool has_room_for_two_trees(const CallFacts& facts, Index n) {
  const Index bytes = usual_lanes * 2 * kernels::tree_bytes(n);
  return bytes <= gpu_room(bytes, facts.is_deterministic());
}

EigenTiling choose_blocks(const CallFacts& facts, EigenSize size) {
  size.n = std::max<Index>(size.n, 1);
  size.rows = std::max(size.rows, size.n);
  const Index gpus = useful_gpus(facts, size.spreading);
  if (const std::optional<Index> tile = facts.options.tile) {
    const EigenTiling tiling = in_columns(*tile, gpus > 0);
    return *tile >= size.n ? made_whole(tiling, size.n) : tiling;
  }
  return gpus == 0 ? on_cores(facts, size) : on_gpus(facts, size, gpus);
}

}  // namespace

Index EigenTiling::strip(Index vectors, Index gpus) const {
  if (vectors == 0 || has_slabs(vectors)) return width;
  if (wide_strip <= width) {
    const bool doubles =
        gpus > 1 && width == eigen_column.most && vectors >= strips_per_gpu * gpus * 2 * width;
    return doubles ? 2 * width : width;
  }
  const Index share = ceil_div(vectors, std::max<Index>(gpus, 1));
  return round_up(ceil_div(share, ceil_div(share, wide_strip)), std::min(width, cuda_granule));
}

CallFacts on_gpus_for_eigen(const CallFacts& facts, EigenSize size) {
  size.rows = std::max(size.rows, size.n);
  if (facts.gpus() < 2) return facts;
  if (size.spreading == Spreading::if_it_must) return on_one_gpu(facts, lean_bytes(facts, size));
  // The reduction and, with vectors, the merges and two products. Each sends about one matrix to every GPU.
  const double entries = static_cast<double>(size.rows) * static_cast<double>(size.n);
  const double stages = size.wants_all_vectors ? 4 : 1;
  const auto columns = static_cast<double>(size.applied_columns.value_or(size.n));
  return on_useful_gpus(facts, {.flops = 2 * stages * entries * columns,
                                .shared_entries = stages * entries,
                                .least_seconds = least_eigen_seconds_per_gpu,
                                .held_bytes = whole_bytes(facts, size),
                                .copies_anyway = !size.applied_columns});
}

EigenTiling choose_eigen_tiling(const CallFacts& facts, EigenSize size) {
  EigenTiling tiling = choose_blocks(facts, size);
  tiling.has_one_stage = size.stages == Stages::automatic
                             ? tiling.is_whole && size.n <= tiling.one_stage_limit
                             : size.stages == Stages::one;
  const Index most_order = facts.precision == 'd' ? most_early_q_order_in_double : most_early_q_order;
  tiling.forms_q_early = tiling.on_gpus && facts.has_cuda() && tiling.is_whole && !tiling.has_one_stage &&
                         size.wants_all_vectors && size.n >= least_early_q_order && size.n <= most_order;
  tiling.conquers_halves = !tiling.is_whole && !tiling.has_one_stage && size.wants_all_vectors &&
                           size.n > 1 && !tiling.has_slabs(size.n) &&
                           (!tiling.on_gpus || has_room_for_two_trees(facts, size.n));
  return tiling;
}

}  // namespace tegula::runtime
