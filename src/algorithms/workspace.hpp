// The arrays that the library makes for itself.
#pragma once

#include <memory>
#include <span>

#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"
#include "src/runtime/plan/tiling.hpp"

namespace tegula::algorithms {

using runtime::Graph;

/// An array and its owner.
template <class T>
struct Owned {
  std::shared_ptr<runtime::Storage> storage;
  Block<T> block;

  /// The array then lasts as long as the graph's tasks.
  Owned in(Graph& graph) const {
    graph.adopt(storage);
    return *this;
  }
  /// Of a host_array, before its graph is submitted or once that has finished.
  std::span<T> entries() const {
    return {reinterpret_cast<T*>(storage->array().data),
            static_cast<std::size_t>(block.rows() * block.cols())};
  }
};

template <class T>
Owned<T> make_array(runtime::Extent size, const runtime::Tiling& tiling,
                    runtime::Storage::Keep keep = runtime::Storage::Keep::nothing) {
  auto storage = std::make_shared<runtime::Storage>(size, sizeof(T), keep);
  storage->set_tiling(tiling);
  return {storage, Block<T>(*storage)};
}

/// Zeros, which the host may set before the tasks run, and read afterwards.
template <class T>
Owned<T> host_array(runtime::Extent size, const runtime::Tiling& tiling = runtime::one_tile(1)) {
  return make_array<T>(size, tiling, runtime::Storage::Keep::result);
}

/// Room for intermediate values, with aligned columns.
template <class T>
Owned<T> work_array(Index rows, Index cols, const runtime::Tiling& tiling) {
  const Index padded = rows < tuning::least_padded_rows ? rows : round_up(rows, tuning::row_alignment);
  const Owned<T> array = make_array<T>({padded, cols}, tiling);
  return {array.storage, array.block({0, rows})};
}

/// The same for one graph, in block columns of this width, or else in one tile.
template <class T>
Block<T> workspace(Graph& graph, Index rows, Index cols, std::optional<Index> width = {}) {
  return work_array<T>(rows, cols, runtime::block_columns(width.value_or(cols))).in(graph).block;
}

/// The same in block rows.
template <class T>
Block<T> workspace_by_rows(Graph& graph, Index rows, Index cols, Index height) {
  if (height >= rows) return workspace<T>(graph, rows, cols);
  return make_array<T>({rows, cols}, runtime::block_rows(height)).in(graph).block;
}

/// A workspace that keeps its entries if the call runs the tasks so far, and then adds more.
template <class T>
Block<T> lasting_workspace(Graph& graph, Index rows, Index cols, Index width) {
  const Owned<T> array = work_array<T>(rows, cols, runtime::block_columns(width));
  graph.adopt_lasting(array.storage);
  return array.block;
}

}  // namespace tegula::algorithms
