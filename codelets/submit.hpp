// The one way to make a task: name its operands with their access, and give one generic kernel, which
// gets the worker and the operands as tiles in that worker's memory.
#pragma once

#include <utility>

#include "codelets/codelets.hpp"
#include "kernels/core/primitives.hpp"
#include "kernels/opencl/primitives.hpp"

namespace tegula::task {

using runtime::Access;
using runtime::Cost;

template <class T>
struct Use {
  Block<T> block;
  Access access;

  Tile<T> in(Tile<std::byte> buffer) const {
    constexpr Index size = sizeof(T);
    const Tile<T> array{reinterpret_cast<T*>(buffer.data), buffer.rows / size, buffer.cols, buffer.ld / size};
    return array.turned(block.orientation());
  }
};

template <class T>
Use<T> read(Block<T> block) {
  return {block, Access::read};
}

template <class T>
Use<T> update(Block<T> block) {
  return {block, Access::update};
}

/// With `wholly`, the kernel sets every entry and reads none, so the old ones need not travel.
template <class T>
Use<T> write(Block<T> block, bool wholly = true) {
  return {block, wholly ? Access::write : Access::update};
}

/// For a workspace that is written over and over, each time in another size.
template <class T>
Use<T> replace(Block<T> block) {
  return {block, Access::replace};
}

/// The cost of m n k `share` multiply-adds.
template <Scalar T>
Cost multiply_adds(Index m, Index n, Index k, double share = 1) {
  const double count = share * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
  return {.flops = (is_complex<T> ? 8 : 2) * count, .single = std::same_as<Real<T>, float>};
}

/// The scratch for a copy of the block, if one is `needed`.
template <class T>
Index room_for(Block<T> block, bool needed = true) {
  return needed ? kernels::scratch_bytes<T>(block.rows(), block.cols()) : 0;
}

/// The workers that a kernel is compiled for. Beside OpenCL devices, the cores do the panels and other chains
/// of small steps.
enum class On { any_worker, cores_or_cuda };

/// Its first output decides which GPU runs it. A task with an empty operand is left out.
template <On workers = On::any_worker, class Kernel, class... T>
void submit(Graph& graph, const char* name, Cost cost, Kernel kernel, Use<T>... uses) {
  static_assert(sizeof...(uses) <= runtime::max_operands);
  if (((uses.block.rows() == 0 || uses.block.cols() == 0) || ...)) return;
  const auto run = [=](auto& worker, runtime::Buffers buffers) {
    [&]<std::size_t... i>(std::index_sequence<i...>) { kernel(worker, uses.in(buffers[i])...); }
    (std::index_sequence_for<T...>{});
  };
  runtime::Task task{
      name, cost, {{&uses.block.storage(), uses.block.region(), uses.access}...}, run, nullptr};
#if TEGULA_WITH_CUDA
  task.on_cuda = run;
#endif
  if constexpr (TEGULA_WITH_OPENCL && workers == On::any_worker) task.on_opencl = run;
  // Plain bytes hold the trees of divide and conquer.
  task.needs_double = ((std::same_as<Real<T>, double> || std::same_as<T, std::byte>) || ...);
  graph.add(std::move(task));
}

}  // namespace tegula::task
