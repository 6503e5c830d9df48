#include "src/algorithms/stack_chunk.hpp"

#include "kernels/cpu/worker.hpp"
#include "src/runtime/plan/stack_tuning.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::algorithms {
namespace {

using kernels::stacks::Member;
using matrix::AnyStack;

/// So many members of a strided stack as the columns of one array, if they are.
std::optional<Tile<std::byte>> side_by_side(const AnyStack& stack, Index first, Index count) {
  const Tile<std::byte> own = stack.bytes(first);
  const Index stride = stack.stride();
  if (stride == 0) return own;
  if (own.cols == 1 && stride >= own.rows) return Tile<std::byte>{own.data, own.rows, count, stride};
  if (stride != own.ld * own.cols) return {};
  return Tile<std::byte>{own.data, own.rows, own.cols * count, own.ld};
}

bool is_large(const AnyStack& stack, Index member) {
  const Tile<std::byte> bytes = stack.bytes(member);
  return bytes.rows * bytes.cols >= tuning::least_travelling_member_bytes;
}

Tile<std::byte> packed_at(std::byte* place, Tile<std::byte> member) {
  return {place, member.rows, member.cols, member.rows};
}

}  // namespace

bool can_travel(std::span<const AnyStack> stacks, Index member, bool is_listed) {
  const auto is_one_tile = [&](const AnyStack& stack) {
    return !stack.device(member) || (!is_listed && side_by_side(stack, 0, 1));
  };
  return std::ranges::all_of(stacks, is_one_tile) ||
         std::ranges::any_of(stacks, [&](const AnyStack& stack) { return is_large(stack, member); });
}

StackChunk::StackChunk(Graph& graph, char precision, const kernels::stacks::Job& job,
                       std::span<const AnyStack> stacks, Selection members, std::optional<int> gpu)
    : members_(members), gpu_(gpu), info_(host_array<Index>({members.count, 1}).in(graph)) {
  const int device = gpu ? runtime::workers().gpus()[*gpu].id : runtime::the_host;
  const bool is_listed = !members.list.empty();
  task::StackTask work{job};
  work.job.count = members.count;
  // A strided stack needs no table, even if it is packed.
  std::optional<Owned<Member>> table;
  if (is_listed) {
    table = host_array<Member>({members.count * std::ssize(job.operands), 1}).in(graph);
    work.table = table->block;
  }

  bool is_binding = false;
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    const AnyStack& stack = stacks[i];
    kernels::stacks::Operand& operand = work.job.operands[i];
    const bool has_entries = operand.rows > 0 && operand.cols > 0;
    const bool travels = has_entries && stack.device(members[0]).value_or(runtime::the_host) != device;
    const auto array =
        travels && !is_listed ? side_by_side(stack, members.first, members.count) : std::nullopt;
    const Packed* const packed = travels && !array ? &packed_.emplace_back(pack(graph, stack)) : nullptr;
    const auto member_at = [&](Index k) {
      Member own = stack[members[k]];
      if (travels) own.address = packed != nullptr ? packed->places[k] : 0;
      if (packed != nullptr) own.ld = own.is_row_major ? own.cols : own.rows;
      return own;
    };
    for (Index k = 0; table && k < members.count; ++k) table->entries()[i * members.count + k] = member_at(k);
    operand.first = member_at(0);
    operand.stride = is_listed ? 0 : packed != nullptr ? packed->places[1] : stack.stride();
    is_binding = is_binding || (has_entries && !travels);
    if (packed != nullptr) work.travels[i] = {packed->bytes.block, stack.is_written()};
    if (!array) continue;
    // Copies of one long column are the fastest.
    const bool is_dense = array->ld == array->rows;
    const Index all = array->rows * array->cols;
    work.travels[i] = {
        tile_over(graph, is_dense ? Tile<std::byte>{array->data, all, 1, all} : *array, stack.device(0)),
        stack.is_written(), !is_dense, stack.entry_bytes()};
  }

  task::run_stack(graph, precision, work, info_.block, gpu.has_value());
  assign(graph, is_binding);
  for (const Packed& packed : packed_) {
    for (std::size_t k = 0; k < packed.tiles.size() && packed.stack->is_written(); ++k) {
      const Block<std::byte> tile = packed.tiles[k];
      task::unpack(
          graph, packed.bytes.block({packed.places[k], packed.places[k] + tile.rows() * tile.cols()}), tile);
      assign(graph);
    }
  }
}

void StackChunk::assign(Graph& graph, bool is_binding) const {
  if (gpu_) graph.assign({*gpu_, is_binding});
}

Block<std::byte> StackChunk::tile_over(Graph& graph, Tile<std::byte> bytes, std::optional<int> device) {
  const auto storage = std::make_shared<runtime::Storage>(
      runtime::Array{bytes.data, {bytes.rows, bytes.cols}, bytes.ld, 1, device});
  storage->set_tiling(runtime::one_tile(1));
  graph.adopt(storage);
  ++tiles_;
  return Block<std::byte>(*storage);
}

StackChunk::Packed StackChunk::pack(Graph& graph, const AnyStack& stack) {
  std::vector<Index> places{0};
  for (Index k = 0; k < members_.count; ++k) {
    const Tile<std::byte> own = stack.bytes(members_[k]);
    places.push_back(places.back() + own.rows * own.cols);
  }
  const bool by_tasks = is_large(stack, members_[0]) || stack.device(members_[0]);
  const runtime::Extent size{places.back(), 1};
  Packed packed{&stack,
                by_tasks ? make_array<std::byte>(size, runtime::one_tile(1)) : host_array<std::byte>(size),
                std::move(places),
                {}};
  packed.bytes.in(graph);
  ++tiles_;
  kernels::Cpu core;
  for (Index k = 0; k < members_.count; ++k) {
    const Tile<std::byte> own = stack.bytes(members_[k]);
    if (!by_tasks) {
      kernels::copy_bytes(core, own, packed_at(packed.bytes.entries().data() + packed.places[k], own));
      continue;
    }
    const Block<std::byte> tile = packed.tiles.emplace_back(tile_over(graph, own, stack.device(members_[k])));
    task::pack(graph, tile, packed.bytes.block({packed.places[k], packed.places[k + 1]}));
    assign(graph);
  }
  return packed;
}

std::span<const Index> StackChunk::finish() const {
  kernels::Cpu core;
  for (const Packed& packed : packed_) {
    if (!packed.tiles.empty() || !packed.stack->is_written()) continue;
    for (Index k = 0; k < members_.count; ++k) {
      const Tile<std::byte> own = packed.stack->bytes(members_[k]);
      kernels::copy_bytes(core, packed_at(packed.bytes.entries().data() + packed.places[k], own), own);
    }
  }
  return info_.entries();
}

}  // namespace tegula::algorithms
