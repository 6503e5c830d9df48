#include "src/runtime/plan/schedule.hpp"

#include <algorithm>
#include <string_view>

#include "kernels/core/trsv.hpp"
#include "src/runtime/plan/core_tiles.hpp"
#include "src/runtime/plan/cores.hpp"
#include "src/runtime/plan/gpu_count.hpp"
#include "src/runtime/plan/scaling_tuning.hpp"
#include "src/runtime/settings/options.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

bool is_factored(TileShape shape) { return shape == TileShape::columns || shape == TileShape::triangle; }

Executor choose_executor(const CallFacts& facts, Graphs graphs) {
  if (!facts.has_workers) return Executor::calling_thread;
  // Whether a shortcut is free depends on other threads, and its bits may differ.
  const bool needs_scheduler = facts.options.tile || facts.options.trace || facts.is_deterministic() ||
                               !facts.takes_shortcuts() || workers().has_users_policy();
  return facts.on_views && graphs == Graphs::one && !needs_scheduler ? Executor::shortcut : Executor::workers;
}

std::optional<Index> tile_from_profile(const CallFacts& facts, Cutting main) {
  if (facts.is_deterministic() || facts.avoids_gpus || !is_factored(main.shape)) return {};
  const Factorization kind = main.shape == TileShape::triangle ? Factorization::cholesky : Factorization::lu;
  return tuned_tile(workers().profile(), {kind, facts.precision, main.storage->array().device.has_value(),
                                          std::min(main.size.rows, main.size.cols)});
}

/// Beside entries beyond 2⁴⁸, split products lose the digits of those below 2⁻¹⁰⁰. That is far below the
/// errors of an eigenvalue, a singular value or a row of Cholesky's factor. But in LU, QR and the solves, a
/// whole column may be so small.
bool tolerates_split_single(std::string_view routine) {
  return routine == "heevd" || routine == "gesvd" || routine == "potrf";
}

/// Whether large products go through the tensor cores of a lower precision. cuBLAS's emulation of complex
/// ones loses the digits of a small imaginary part, so it must be asked for.
bool splits_products(const CallFacts& facts) {
  const std::optional<bool> wanted = facts.has_cuda() ? workers().wants_emulation() : std::nullopt;
  return facts.has_cuda() && std::ranges::all_of(workers().gpus(), [&](const Gpu& gpu) {
           const cuda::Multiprocessors& own = gpu.multiprocessors;
           if (!facts.is_double()) return own.split_single && tolerates_split_single(facts.routine);
           const double gain = facts.is_complex() ? own.complex_emulation_gain : own.real_emulation_gain;
           return wanted.value_or(!facts.is_complex()) && gain >= tuning::least_emulation_gain;
         });
}

/// The emulation's is at most `wanted`.
Index product_bytes(const CallFacts& facts, const Schedule& schedule, Index wanted) {
  // Our own tiles leave room for it, but a task on others may only just fit under a cap.
  const bool has_own_tiles = facts.on_views && !facts.options.tile && !schedule.has_given_tiles;
  if (!splits_products(facts) || (facts.options.gpu_memory_mib && !has_own_tiles)) return 0;
  const Index share = tuning::room_per_product_bytes;
  if (!facts.is_double()) return std::min(tuning::most_split_bytes, workers().memory_cap() / share);
  const Index most = std::min(wanted, tuning::most_emulation_bytes);
  return std::min(most, gpu_room(share * most, facts.is_deterministic()) / share);
}

/// For views on the workers.
Index own_tile_size(const CallFacts& facts, Cutting main, std::optional<Index> tuned) {
  Extent size = main.size;
  bool all_in_place = facts.keeps_in_place(main.storage->array());
  for (const CallFacts::Argument& argument : facts.arguments) {
    const Array& own = argument.storage->array();
    const Index n = std::max(own.extent.rows, own.extent.cols);
    // The largest operand decides the size of square tiles.
    if (main.shape != TileShape::columns) size = {std::max(size.rows, n), std::max(size.cols, n)};
    all_in_place = all_in_place && (facts.keeps_in_place(own) || own.extent.cols == 1);
  }
  const Array& array = main.storage->array();
  const Index tile = choose_tile_size(main.shape, size, array.entry_bytes,
                                      {.in_place = all_in_place,
                                       .deterministic = facts.is_deterministic(),
                                       .shortcuts = facts.takes_shortcuts(),
                                       .tuned = tuned,
                                       .is_double = facts.is_double(),
                                       .on_cores = facts.avoids_gpus,
                                       .gpus = facts.most_gpus,
                                       .is_for_lu = main.is_for_lu,
                                       .spread_width = is_on_several_gpus(array) ? array.width : 0});
  if (!all_in_place || tuned) return tile;
  if (facts.is_double() && is_factored(main.shape) && facts.order() >= tuning::least_emulated_order &&
      splits_products(facts))
    return std::min(facts.order() / tuning::least_emulated_order, Index{2}) * tuning::emulated_column;
  const bool is_for_qr = main.shape == TileShape::columns && !main.is_for_lu;
  return is_for_qr ? std::min(tile, tuning::widest_qr_column_in_place) : tile;
}

/// All of a schedule but its tilings.
Schedule outline(const CallFacts& facts, Cutting main, Graphs graphs) {
  Schedule schedule{.size = main.size, .rules = usual_rules(facts, graphs)};
  if (!facts.on_views) {
    schedule.tile_size = main.storage->tiling().step;
  } else if (facts.options.tile || !facts.has_workers) {
    schedule.tile_size = facts.options.tile.value_or(tuning::tile_without_workers);
  } else {
    const std::optional<Index> tuned = tile_from_profile(facts, main);
    schedule.tile_size = own_tile_size(facts, main, tuned);
    const auto is_spread = [](const CallFacts::Argument& own) { return own.storage->array().is_spread(); };
    schedule.has_given_tiles = tuned || std::ranges::any_of(facts.arguments, is_spread);
  }
  return schedule;
}

Tiling view_tiling(const CallFacts& facts, const Schedule& schedule, const Array& array,
                   TileShape shape = TileShape::squares, bool transposed = false) {
  Tiling chosen = tiles(shape, schedule.tile_size, transposed, facts.keeps_in_place(array));
  if (shape == TileShape::triangle && array.is_spread() && array.device && !transposed)
    chosen = tall_tiles(schedule.tile_size, schedule.size.rows);
  if (shape == TileShape::triangle && facts.gpus() == 0 && !schedule.has_given_tiles && !transposed)
    chosen = triangle_on_cores(schedule.tile_size);
  if (facts.gpus() > 0 && is_factored(shape)) chosen.resident = resident_entries(shape, array);
  return stretched(chosen, array.extent, array.entry_bytes, facts.order(), facts.options, facts.has_workers);
}

/// Asks `tiling_of(storage)` for each argument that is a view.
template <class TilingOf>
std::vector<Tiling> tilings(const CallFacts& facts, TilingOf tiling_of) {
  std::vector<Tiling> all(facts.on_views ? facts.arguments.size() : 0);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = tiling_of(*facts.arguments[i].storage);
  return all;
}

bool fits_on_a_gpu(const CallFacts& facts, Index bytes) {
  return bytes <= gpu_room(bytes, facts.is_deterministic());
}

/// Cores that take products need more tiles than a GPU does. They also lag many panels behind, so these are
/// read where they lie, and not from a ring of copies.
void make_way_for_cores(const CallFacts& facts, Cutting main, Schedule& schedule) {
  const auto is_on_host = [](const CallFacts::Argument& own) { return !own.storage->array().device; };
  const Graph::Rules& rules = schedule.rules;
  if (rules.gpus == 0 || rules.keeps_to_gpus || rules.deterministic || !is_factored(main.shape) ||
      !std::ranges::all_of(facts.arguments, is_on_host))
    return;
  const bool in_columns = main.shape == TileShape::columns;
  const Index order = std::min(main.size.rows, main.size.cols);
  const double flops = static_cast<double>(main.size.rows * main.size.cols) * static_cast<double>(order) *
                       (in_columns ? 2 : 1) * (facts.is_complex() ? 4 : 1) / 3;
  if (!cores_shorten(flops, facts.is_double(), workers()) || splits_products(facts)) return;
  schedule.rules.gpus = 0;
  if (schedule.has_given_tiles) return;
  schedule.tile_size =
      std::min(schedule.tile_size, tile_beside_cores(in_columns, order, flops, facts.is_double(), workers()));
}

bool repays_aligned_copy(const CallFacts& facts, const Schedule& schedule, Cutting main) {
  const Array& array = main.storage->array();
  if (facts.precision != 'd' || !facts.on_views || !is_factored(main.shape) || !facts.has_cuda() ||
      !facts.keeps_in_place(array))
    return false;
  const auto address = reinterpret_cast<std::intptr_t>(array.data);
  const Index least_order = main.is_for_lu ? tuning::least_aligned_lu_order : tuning::least_aligned_order;
  return std::min(main.size.rows, main.size.cols) >= std::max(least_order, schedule.tile_size + 1) &&
         (address | array.ld * array.entry_bytes) % tuning::column_alignment != 0 &&
         fits_on_a_gpu(facts, tuning::room_per_aligned_copy * bytes_of(array));
}

/// Whether LU or QR is so small that a shortcut will run its tasks one after the other.
bool runs_in_sequence(const CallFacts& facts, const Schedule& schedule, Cutting main) {
  if (main.shape != TileShape::columns || schedule.rules.executor != Executor::shortcut ||
      !facts.has_cuda() || !facts.keeps_in_place(main.storage->array()))
    return false;
  const auto is_thin = [&](const CallFacts::Argument& other) {
    return other.storage == main.storage || other.storage->array().extent.cols <= kernels::trsv_most_columns;
  };
  // One update takes all columns, and its scratch grows with them.
  if (!std::ranges::all_of(facts.arguments, is_thin) || main.size.cols > 2 * main.size.rows) return false;
  const auto [n, m] =
      std::minmax<double>({static_cast<double>(main.size.rows), static_cast<double>(main.size.cols)});
  const double flops = (m - n / 3) * n * n * (main.is_for_lu ? 1 : 2) * (facts.is_complex() ? 4 : 1);
  const cuda::Rates& rates = workers().gpus().front().rates;
  return flops <=
         tuning::most_sequence_seconds * (facts.is_double() ? rates.double_flops : rates.single_flops);
}

bool can_solve_whole(const CallFacts& facts, Cutting a) {
  return facts.on_views && !facts.options.tile && facts.takes_shortcuts() && facts.has_cuda() &&
         facts.keeps_in_place(a.storage->array());
}

/// Of a factorization, or of a product or a solve whose result has so many `columns`.
Workload workload_of(const CallFacts& facts, Cutting main, Index columns) {
  const auto [n, m] =
      std::minmax<double>({static_cast<double>(main.size.rows), static_cast<double>(main.size.cols)});
  const auto order = static_cast<double>(facts.order());
  Workload work{.flops = 2 * m * static_cast<double>(columns) * order,
                .shared_entries = 2 * m * order,
                .least_seconds = tuning::least_seconds_per_gpu};
  if (is_factored(main.shape)) {
    const double share = main.shape == TileShape::triangle ? 0.5 : 1;
    work.flops = (m - n / 3) * n * n * (main.shape == TileShape::columns && !main.is_for_lu ? 2 : share);
    work.shared_entries = m * n * share;
  }
  if (!main.storage->array().device && tuning::thin_ratio * columns < facts.order()) work.shared_entries = 0;
  for (const CallFacts::Argument& argument : facts.arguments)
    work.held_bytes += tuning::room_per_operand * bytes_of(argument.storage->array());
  return work;
}

CallFacts for_tiles(const CallFacts& facts, Cutting main) {
  return on_useful_gpus(facts, workload_of(facts, main, std::min(main.size.rows, main.size.cols)));
}

/// On several GPUs LU factors its later panels in strips, as narrow as the tiles of its pivots allow.
void cut_pivots_for_strips(const CallFacts& facts, Cutting a, Schedule& schedule) {
  if (schedule.rules.gpus < 2 || schedule.tilings.empty() || schedule.tilings.front().resident) return;
  const Array& array = a.storage->array();
  const Index step = array.is_spread() ? std::min(schedule.tile_size, array.width) : schedule.tile_size;
  // Tiles below any of our own are for seeing the algorithm at work.
  const bool is_a_model =
      schedule.tile_size < tuning::least_own_tile && facts.order() <= tuning::usual_tiles_a_side * step;
  const Index strip = ceil_div(step, tuning::most_strips_a_panel);
  const Index narrowest = strip >= tuning::narrowest_strip || is_a_model ? strip : step;
  for (std::size_t i = 0; i < facts.arguments.size(); ++i) {
    Tiling& tiling = schedule.tilings[i];
    if (facts.arguments[i].name == std::string_view("pivots"))
      tiling.tile.rows = tiling.task.rows = std::min(tiling.tile.rows, narrowest);
  }
}

/// The same as schedule_tiles, on the GPUs that the facts have.
Schedule tiles_on(const CallFacts& facts, std::initializer_list<Cutting> cuttings, Graphs graphs) {
  Schedule schedule = outline(facts, *cuttings.begin(), graphs);
  if (graphs == Graphs::one) make_way_for_cores(facts, *cuttings.begin(), schedule);
  schedule.tilings = tilings(facts, [&](const Storage& storage) {
    const auto* const own = std::ranges::find(cuttings, &storage, &Cutting::storage);
    return own == cuttings.end() ? view_tiling(facts, schedule, storage.array())
                                 : view_tiling(facts, schedule, storage.array(), own->shape, own->transposed);
  });
  if (const Cutting& main = *cuttings.begin(); is_factored(main.shape))
    schedule.rules.product_bytes = product_bytes(
        facts, schedule, bytes_of(main.storage->array()) / tuning::factored_per_emulation_bytes);
  if (cuttings.begin()->is_for_lu) cut_pivots_for_strips(facts, *cuttings.begin(), schedule);
  schedule.rules.is_sequence = runs_in_sequence(facts, schedule, *cuttings.begin());
  if (repays_aligned_copy(facts, schedule, *cuttings.begin()))
    schedule.rules.misaligned = cuttings.begin()->storage;
  return schedule;
}

/// Each operand is one tile.
Schedule whole_schedule(const CallFacts& facts, Cutting main) {
  Schedule schedule{.size = main.size,
                    .tile_size = std::max({main.size.rows, main.size.cols, Index{1}}),
                    .rules = usual_rules(facts, Graphs::one)};
  schedule.tilings.assign(facts.arguments.size(), one_tile(schedule.tile_size));
  schedule.rules.keeps_to_gpus = true;
  return schedule;
}

}  // namespace

Graph::Rules usual_rules(const CallFacts& facts, Graphs graphs) {
  const bool places_tasks = facts.options.placement.value_or(true);
  return {.executor = choose_executor(facts, graphs),
          .keeps_to_gpus = facts.options.cpus == 0,
          .keeps_to_cores = facts.avoids_gpus,
          .deterministic = facts.is_deterministic(),
          .is_awaited = facts.on_views,
          .runs_ahead = facts.runs_ahead,
          .places_tasks = places_tasks,
          .ranks_tasks = facts.options.priorities.value_or(true),
          .has_gpus = facts.gpus() > 0,
          .gpus = places_tasks ? facts.gpus() : 0};
}

Schedule schedule_tiles(const CallFacts& facts, std::initializer_list<Cutting> cuttings, Graphs graphs) {
  return tiles_on(for_tiles(facts, *cuttings.begin()), cuttings, graphs);
}

Schedule schedule_product(const CallFacts& facts, Cutting c) {
  Schedule schedule = schedule_tiles(facts, {c});
  // Each patch must stay on its GPU while the factors pass. Tile matrices stay dealt out for the next call.
  const Index gpus = schedule.rules.gpus;
  schedule.rules.deals_patches =
      facts.on_views && gpus > 1 &&
      fits_on_a_gpu(facts, tuning::room_per_operand * bytes_of(c.storage->array()) / gpus);
  return schedule;
}

Schedule schedule_solve(const CallFacts& facts, Cutting main, Cutting a, Index right_hand_sides) {
  const CallFacts fewer = on_useful_gpus(facts, workload_of(facts, main, right_hand_sides));
  const bool is_whole = right_hand_sides <= kernels::trsv_most_columns && can_solve_whole(fewer, a);
  return is_whole ? whole_schedule(fewer, main) : tiles_on(fewer, {main}, Graphs::one);
}

Schedule schedule_estimate(const CallFacts& facts, Cutting factors) {
  const CallFacts fewer = on_useful_gpus(facts, workload_of(facts, factors, 1));
  if (!can_solve_whole(fewer, factors)) return tiles_on(fewer, {factors}, Graphs::several);
  // Each graph may take a shortcut, since none changes the factors or leaves anything on the GPU.
  Schedule schedule = whole_schedule(fewer, factors);
  schedule.rules.joins_tasks = true;
  return schedule;
}

Schedule schedule_least_squares(const CallFacts& facts, Cutting a, Cutting b, bool follows_suspicion) {
  a.shape = b.shape = TileShape::columns;
  const CallFacts fewer = for_tiles(facts, a);
  Schedule schedule = tiles_on(fewer, {a, b}, Graphs::one);
  // The joined task takes all operands and a copy of R, and every lane of the GPU must have room for as much.
  const Index task_bytes = fewer.copied_bytes() + a.size.cols * a.size.cols * fewer.entry_bytes();
  schedule.rules.joins_gated_tasks =
      follows_suspicion && (fewer.gpus() == 0 || (fewer.gpus() == 1 && fewer.has_cuda() &&
                                                  fits_on_a_gpu(fewer, max_streams * task_bytes)));
  return schedule;
}

EigenSchedule schedule_eigen(const CallFacts& facts, Cutting a, EigenSize size,
                             std::initializer_list<std::optional<Cutting>> strips, Graphs graphs) {
  const CallFacts fewer = on_gpus_for_eigen(facts, size);
  EigenSchedule schedule{outline(fewer, a, graphs), choose_eigen_tiling(fewer, size)};
  const EigenTiling& eigen = schedule.eigen;
  schedule.tilings = tilings(fewer, [&](const Storage& storage) {
    if (eigen.is_whole && !eigen.is_lean) return one_tile(eigen.step);
    for (const std::optional<Cutting>& own : strips) {
      if (!own || own->storage != &storage || own->size.cols == 0) continue;
      const Index width = fewer.options.tile ? eigen.width : eigen.strip(own->size.cols, fewer.gpus());
      return tiles(TileShape::columns, width, own->transposed);
    }
    return &storage == a.storage ? view_tiling(fewer, schedule, storage.array(), a.shape, a.transposed)
                                 : view_tiling(fewer, schedule, storage.array());
  });
  if (fewer.options.tile) schedule.copy_tiling = block_columns(eigen.width);
  schedule.rules.keeps_to_gpus = true;
  schedule.rules.keeps_to_cores = !eigen.on_gpus;
  schedule.rules.joins_tasks = eigen.is_whole && !eigen.is_lean;
  schedule.rules.product_bytes =
      product_bytes(fewer, schedule, bytes_of(a.storage->array()) / tuning::reduced_per_emulation_bytes);
  if (eigen.forms_q_early && schedule.rules.executor == Executor::shortcut)
    schedule.rules.executor = Executor::workers;
  return schedule;
}

MixedSchedule schedule_mixed(const CallFacts& facts, Cutting a, Index right_hand_sides) {
  const Index n = a.size.rows;
  const bool tries_single = n > 0 && right_hand_sides <= tuning::most_refined_columns;
  MixedSchedule schedule{tiles_on(facts, {a}, tries_single ? Graphs::several : Graphs::one), tries_single};
  if (!tries_single) return schedule;
  if (!facts.options.tile && facts.has_workers) {
    // The tasks on the single-precision factors take as much memory as LU's in double precision.
    const Index usual = choose_tile_size(TileShape::columns, {n, n}, facts.entry_bytes(),
                                         {.deterministic = facts.is_deterministic(), .is_double = false});
    schedule.width = a.shape == TileShape::columns ? std::min(usual, tuning::widest_single_lu_column) : usual;
  }
  // Where one GPU holds everything, the solves and the products with A are chains of short kernels.
  const Index panel = std::min(n, schedule.width.value_or(schedule.tile_size));
  const Index single_bytes = n * (n + tuning::single_work_columns * panel) * facts.entry_bytes() / 2;
  const bool is_resident = facts.gpus() == 1 && fits_on_a_gpu(facts, facts.copied_bytes() + single_bytes);
  schedule.inverts_blocks = is_resident && n > tuning::least_order_for_inverses;
  schedule.factoring = schedule.rules;
  schedule.factoring.keeps_to_gpus = true;
  schedule.factoring.is_awaited = false;
  schedule.iterating = schedule.factoring;
  schedule.iterating.joins_tasks = is_resident;
  return schedule;
}

}  // namespace tegula::runtime
