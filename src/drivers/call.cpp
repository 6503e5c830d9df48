#include "src/drivers/call.hpp"

#include <algorithm>
#include <cstdio>

#include "src/matrix/graph_limit.hpp"
#include "src/runtime/run/changes.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::drivers {
namespace {

/// Up to here one core is done before the workers would be under way.
constexpr Index small_entries = Index{256} * 256;

}  // namespace

Call::Call(char precision, const char* routine)
    : precision_(precision), routine_(routine), options_(tegula::options()), graph_(routine) {
  graph_.rules().deterministic = options_.deterministic.value_or(false);
  graph_.rules().places_tasks = options_.placement.value_or(true);
  graph_.rules().ranks_tasks = options_.priorities.value_or(true);
}

matrix::Attachment& Call::take(const char* name, const matrix::AnyView& view, bool is_output) {
  matrix::Attachment& attachment =
      take(name, std::make_shared<matrix::Attachment>(view, routine_, name), is_output);
  operands_.back().is_view = true;
  return attachment;
}

matrix::Attachment& Call::take(const char* name, std::shared_ptr<matrix::Attachment> attachment,
                               bool is_output) {
  if (!attachment) refuse(name, "has been moved from");
  if (is_output && attachment->read_only()) refuse(name, "is read-only");
  if (runtime::is_forked() && attachment->storage().is_attached())
    refuse(name, "was in use when the process forked");
  for (const Operand& earlier : operands_) {
    if (!attachment->overlaps(*earlier.attachment)) continue;
    if (is_output) refuse(name, "overlaps '", earlier.name, "'");
    if (earlier.is_output) refuse(earlier.name, "overlaps '", name, "'");
  }
  if (runtime::Changes* const changes = runtime::Changes::watched(); changes != nullptr && is_output)
    changes->add_output(attachment->storage().array().data);
  return *operands_.emplace_back(Operand{name, std::move(attachment), is_output, false}).attachment;
}

bool Call::is_small() const {
  return !options_.tile && options_.cpus != 0 && options_.shortcuts.value_or(true) &&
         std::all_of(operands_.begin(), operands_.end(), [](const Operand& operand) {
           const runtime::Array& array = operand.attachment->storage().array();
           return operand.is_view && !array.device && array.extent.rows * array.extent.cols <= small_entries;
         });
}

void Call::find_workers() {
  runtime::Demand demand{.deterministic = graph_.rules().deterministic, .allows_cores = options_.cpus != 0};
  for (const Operand& operand : operands_) operand.attachment->add_to(demand);
  avoids_gpus_ = hold_.emplace(demand).leave_full_gpus(demand);
  if (!hold_->has_workers()) hold_.reset();
  graph_.rules().keeps_to_cores = avoids_gpus_;
}

void Call::require_reachable(const Operand& operand) const {
  const runtime::Array& array = operand.attachment->storage().array();
  for (Index part = 0; part < std::max<Index>(std::ssize(array.parts), 1); ++part) {
    const std::optional<int> device = array.device_with(part * array.width);
    if (!device || runtime::workers().gpu_with_id(*device) != nullptr) continue;
    refuse(operand.name, "is on CUDA device ", *device, ", which is not among the devices in use");
  }
}

std::optional<Index> Call::tuned_tile(const runtime::Array& main, Shape shape) const {
  if (graph_.rules().deterministic || avoids_gpus_ || (shape != Shape::triangle && shape != Shape::columns))
    return {};
  const Factorization kind = shape == Shape::triangle ? Factorization::cholesky : Factorization::lu;
  return runtime::tuned_tile(runtime::workers().profile(),
                             {kind, precision_, main.device.has_value(), std::min(size_.rows, size_.cols)});
}

runtime::Tiling Call::tiling(const runtime::Array& array, Shape shape, bool transposed) const {
  runtime::Tiling chosen = matrix::tiling(shape, tile_size_, transposed, matrix::stays_in_place(array));
  if (shape == Shape::triangle && array.is_spread() && array.device && !transposed)
    chosen = matrix::tall_tiles(tile_size_, size_.rows);
  const bool is_factored = shape == Shape::columns || shape == Shape::triangle;
  if (gpus() > 0 && is_factored) chosen.resident = matrix::resident_entries(shape, array);
  return stretched(chosen, array.extent, array.entry_bytes);
}

runtime::Tiling Call::stretched(const runtime::Tiling& tiling, runtime::Extent array,
                                Index entry_bytes) const {
  Index order = 0;
  for (const Operand& operand : operands_) {
    const runtime::Extent extent = operand.attachment->storage().array().extent;
    order = std::max(order, std::min(extent.rows, extent.cols));
  }
  return matrix::stretched(tiling, array, entry_bytes, order, options_, has_workers());
}

void Call::require_moderate_graph() const {
  std::vector<matrix::CutArray> arrays;
  for (const Operand& operand : operands_) {
    const runtime::Storage& storage = operand.attachment->storage();
    const runtime::Array& array = storage.array();
    arrays.push_back({operand.name, array.extent, array.entry_bytes, storage.tiling(),
                      array.is_spread() && storage.tiling().step == array.width});
  }
  matrix::require_moderate_graph(routine_, arrays, std::min(size_.rows, size_.cols));
}

Graph& Call::begin(runtime::Storage& main, runtime::Extent size, bool transposed, Shape shape) {
  size_ = size;
  if (!runtime::is_forked() && !is_small()) find_workers();
  graph_.rules().gpus = graph_.rules().places_tasks ? gpus() : 0;
  const auto in_place = [&](const runtime::Storage& storage) {
    return matrix::stays_in_place(storage.array());
  };
  for (const Operand& operand : operands_) require_reachable(operand);

  bool is_own_choice = false;
  if (!operands_.front().is_view) {
    tile_size_ = main.tiling().step;
  } else if (options_.tile || !hold_) {
    tile_size_ = options_.tile.value_or(matrix::tile_size_without_workers);
  } else {
    bool all_in_place = in_place(main);
    for (const Operand& operand : operands_) {  // the largest operand decides the size of square tiles
      const runtime::Storage& storage = operand.attachment->storage();
      const Index n = std::max(storage.array().extent.rows, storage.array().extent.cols);
      if (shape != Shape::columns) size = {std::max(size.rows, n), std::max(size.cols, n)};
      all_in_place = all_in_place && (in_place(storage) || storage.array().extent.cols == 1);
    }
    const matrix::Wishes wishes{graph_.rules().deterministic, options_.shortcuts.value_or(true),
                                tuned_tile(main.array(), shape), precision_ == 'd' || precision_ == 'z',
                                avoids_gpus_};
    tile_size_ = matrix::choose_tile_size(shape, size, main.array().entry_bytes, all_in_place, wishes);
    is_own_choice = !wishes.tuned;
  }

  for (const Operand& operand : operands_) {
    runtime::Storage& storage = operand.attachment->storage();
    if (operand.is_view)
      storage.set_tiling(tiling(storage.array(), &storage == &main ? shape : Shape::squares, transposed));
    is_own_choice = is_own_choice && !storage.array().is_spread();
  }
  if (!is_own_choice) require_moderate_graph();
  for (const Operand& operand : operands_) operand.attachment->await_caller();
  return graph_;
}

void Call::cut_again(const runtime::Storage& operand, const runtime::Tiling& tiling) {
  for (const Operand& own : operands_) {
    if (own.is_view && &own.attachment->storage() == &operand) own.attachment->storage().set_tiling(tiling);
  }
}

void Call::cut_all_again(const runtime::Tiling& tiling) {
  for (const Operand& operand : operands_) cut_again(operand.attachment->storage(), tiling);
}

Index Call::gpus() const { return hold_ && !avoids_gpus_ ? std::ssize(runtime::workers().gpus()) : 0; }

bool Call::has_cuda() const { return gpus() > 0 && !runtime::workers().has_opencl(); }

Index Call::copied_bytes() const {
  Index total = 0;
  for (const Operand& operand : operands_) {
    const runtime::Array& array = operand.attachment->storage().array();
    if (!matrix::stays_in_place(array)) total += array.extent.rows * array.extent.cols * array.entry_bytes;
  }
  return total;
}

Block<Index> Call::info() {
  if (!info_) info_ = temporary<Index>(1, 1, runtime::Storage::Keep::result);
  return Block<Index>(*info_);
}

std::shared_ptr<runtime::Batch> Call::submit() {
  if (hold_ && !awake_) awake_.emplace();
  return submit(false);
}

std::shared_ptr<runtime::Batch> Call::submit(bool is_only_graph) {
  using Where = runtime::Batch::Where;
  // Whether a shortcut is free depends on other threads, and its bits may differ.
  const bool needs_scheduler = options_.tile || options_.trace || graph_.rules().deterministic ||
                               !options_.shortcuts.value_or(true) ||
                               (hold_ && runtime::workers().has_users_policy());
  const Where where = is_only_graph && !needs_scheduler ? Where::shortcut : Where::workers;
  tasks_ += graph_.size();
  Graph next(routine_);
  next.rules() = graph_.rules();
  if (info_) next.adopt(info_);
  auto batch = std::make_shared<runtime::Batch>(std::exchange(graph_, std::move(next)),
                                                hold_ ? where : Where::calling_thread);
  for (const Operand& operand : operands_) operand.attachment->used_by(batch);
  return batch;
}

std::shared_ptr<runtime::Batch> Call::end() {
  for (const auto& workspace : workspaces_) graph_.adopt(workspace);
  const bool waits = operands_.front().is_view;
  graph_.rules().is_awaited = waits;
  std::shared_ptr<runtime::Batch> batch = submit(waits && !awake_);
  if (waits) {
    for (const Operand& operand : operands_) operand.attachment->storage().send_home();
    for (const Operand& operand : operands_) operand.attachment->wait();
    batch->get();
  }
  if (options_.verbose.value_or(false)) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    const std::string line =
        text("tegula: ", precision_, routine_, " ", size_.rows, " x ", size_.cols, ", tile ", tile_size_,
             ", ", tasks_, " tasks, ", waits ? "" : "submitted in ", elapsed.count(), " s\n");
    static_cast<void>(std::fputs(line.c_str(), stderr));
  }
  return batch;
}

Pending<Status> Call::end(Outcome failure) {
  return Pending<Status>([failure, status = info_, batch = end()] {
    await(*batch);
    const Index value = entries<Index>(*status).front();
    if (value < 0) return Status(Outcome::not_finite, -value);
    return value == 0 ? Status() : Status(failure, value);
  });
}

void await(runtime::Batch& batch) try { batch.get(); } catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace tegula::drivers
