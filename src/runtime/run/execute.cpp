#include "src/runtime/run/execute.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "src/runtime/starpu/tile_interface.hpp"

namespace tegula::runtime {
namespace {

using kernels::copy_bytes;

/// The `part` of `bytes`, which holds the region `whole`.
Tile<std::byte> window(Tile<std::byte> bytes, Region whole, Region part, Index entry_bytes) {
  return bytes.block((part.row - whole.row) * entry_bytes, part.col - whole.col, part.rows * entry_bytes,
                     part.cols);
}

Replica find(const Operand& operand, const Storage::Slot& slot, Place place) {
  if (const unsigned* const node = std::get_if<unsigned>(&place)) {
    const Replica& found = replica(static_cast<starpu_data_handle_t>(slot.handle), *node);
    if (found.is_lost) std::rethrow_exception(lost_tile(found, *node));
    return found;
  }
  const Array& array = operand.storage->array();
  const Mirrors& mirrors = *std::get<const Mirrors*>(place);
  const auto mirror = mirrors.find(operand.storage);
  if (mirror == mirrors.end()) return {array.bytes(slot.region), operand.storage};
  const Array copy{mirror->second, array.extent, array.extent.rows, array.entry_bytes, {}};
  return {copy.bytes(slot.region), operand.storage};
}

Region hull(Region a, Region b) {
  const Index row = std::min(a.row, b.row);
  const Index col = std::min(a.col, b.col);
  return {row, col, std::max(a.row + a.rows, b.row + b.rows) - row,
          std::max(a.col + a.cols, b.col + b.cols) - col};
}

/// Calls visit(piece of a replica, the same piece of the packed operand) for each tile.
template <class Visit>
void for_each_piece(const Operand& operand, Place place, Tile<std::byte> packed, Visit visit) {
  const Index entry_bytes = operand.storage->array().entry_bytes;
  for (const Storage::Slot* slot : operand.slots) {
    const Region piece = intersection(operand.region, slot->region);
    visit(window(find(operand, *slot, place).bytes, slot->region, piece, entry_bytes),
          window(packed, operand.region, piece, entry_bytes));
  }
}

template <class Worker, class Kernel>
void execute(const Task& task, Worker& worker, Place place, const Kernel& kernel) {
  kernels::reuse_scratch(worker);
  if (const unsigned* node = std::get_if<unsigned>(&place)) note_changes(task, *node);
  std::array<Tile<std::byte>, max_operands> buffers{};
  std::array<bool, max_operands> packed{};
  for (std::size_t i = 0; i < task.operands.size(); ++i) {
    const Operand& operand = task.operands[i];
    const Index entry_bytes = operand.storage->array().entry_bytes;
    const Storage::Slot& first = *operand.slots.front();
    const Replica corner = find(operand, first, place);
    packed[i] = is_packed(operand, corner.owner != nullptr);
    if (!packed[i]) {
      buffers[i] = window(corner.bytes, first.region, operand.region, entry_bytes);
      continue;
    }
    buffers[i] = kernels::scratch<std::byte>(worker, operand.region.rows * entry_bytes, operand.region.cols);
    if (!operand.needs_old_entries()) continue;
    for_each_piece(operand, place, buffers[i], [&](auto tile, auto pack) { copy_bytes(worker, tile, pack); });
  }
  kernel(worker, Buffers(buffers.data(), task.operands.size()));
  for (std::size_t i = 0; i < task.operands.size(); ++i) {
    if (!packed[i] || task.operands[i].access == Access::read) continue;
    for_each_piece(task.operands[i], place, buffers[i],
                   [&](auto tile, auto pack) { copy_bytes(worker, pack, tile); });
  }
}

}  // namespace

void note_changes(const Task& task, unsigned node) {
  for (const Operand& operand : task.operands) {
    if (operand.access == Access::read) continue;
    const Index entry_bytes = operand.storage->array().entry_bytes;
    for (const Storage::Slot* slot : operand.slots) {
      const Region piece = intersection(operand.region, slot->region);
      const Region bytes{(piece.row - slot->region.row) * entry_bytes, piece.col - slot->region.col,
                         piece.rows * entry_bytes, piece.cols};
      Replica& tile = replica(static_cast<starpu_data_handle_t>(slot->handle), node);
      tile.changed_from = {std::min(tile.changed_from.rows, bytes.row),
                           std::min(tile.changed_from.cols, bytes.col)};
      tile.in_use = operand.access == Access::replace ? bytes : hull(tile.in_use, bytes);
    }
  }
}

bool is_packed(const Operand& operand, bool in_place) {
  const Array& array = operand.storage->array();
  if (!array.is_one_piece(operand.region)) return true;
  // A column 2 GiB from the next is more than vendors' kernels can be trusted with.
  return in_place ? array.ld > INT_MAX / array.entry_bytes && array.ld > operand.region.rows
                  : operand.slots.size() > 1;
}

void execute(const Task& task, kernels::Cpu& worker, Place place) {
  execute(task, worker, place, task.on_cpu);
}

#if TEGULA_WITH_CUDA
void execute(const Task& task, kernels::Cuda& worker, Place place) {
  if (task.parts.empty()) return execute(task, worker, place, task.on_cuda);
  for (const Task& part : task.parts) execute(part, worker, place, part.on_cuda);
}
#endif

#if TEGULA_WITH_OPENCL
void execute(const Task& task, kernels::OpenCl& worker, Place place) {
  if (task.parts.empty()) return execute(task, worker, place, task.on_opencl);
  for (const Task& part : task.parts) execute(part, worker, place, part.on_opencl);
}
#endif

}  // namespace tegula::runtime
