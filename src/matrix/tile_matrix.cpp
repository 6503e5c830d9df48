#include "tegula/tile_matrix.hpp"

#include <climits>

#include "src/matrix/attachment.hpp"
#include "src/runtime/base/host_is_full.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/plan/tiling.hpp"

namespace tegula {
namespace {

std::shared_ptr<matrix::Attachment> attach(const matrix::AnyView& view, std::optional<Index> tile) try {
  if (tile && (*tile < 1 || *tile > INT_MAX)) {
    throw InvalidArgument("TileMatrix", "tile", text("is ", *tile, ", but must be from 1 to ", INT_MAX));
  }
  auto attachment = std::make_shared<matrix::Attachment>(view, "TileMatrix", "array");
  runtime::Storage& storage = attachment->storage();
  const Options chosen = options();
  if (!tile) tile = chosen.tile;
  runtime::Demand demand;
  attachment->add_to(demand);
  const runtime::Venue venue(demand);
  const bool in_place = venue.has_workers() && runtime::stays_in_place(storage.array());
  if (venue.has_workers() && !tile) {
    // Sized as a square, so that a matrix and its right-hand sides agree.
    const Index n = std::max(view.rows, view.cols);
    tile = runtime::choose_tile_size(runtime::TileShape::swapped_squares, {n, n}, view.entry_bytes,
                                     {.in_place = in_place});
  }
  const runtime::Tiling squares = runtime::tiles(
      runtime::TileShape::squares, tile.value_or(tuning::tile_without_workers), false, in_place);
  // It may belong to a square problem of many tiles, as a vector does to its matrix.
  const Index order = std::max(std::min(view.rows, view.cols), tuning::usual_tiles_a_side * squares.step);
  storage.set_tiling(runtime::stretched(squares, storage.array().extent, view.entry_bytes, order, chosen,
                                        venue.has_workers()));
  return attachment;
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace

template <class T>
TileMatrix<T>::TileMatrix(MatrixView<T> array, std::optional<Index> tile)
    : attachment_(attach(matrix::AnyView(array), tile)),
      rows_(array.rows()),
      cols_(array.cols()),
      tile_size_(attachment_->storage().tiling().step) {}

template <class T>
TileMatrix<T>::TileMatrix(MatrixView<const T> array, std::optional<Index> tile)
    : attachment_(attach(matrix::AnyView(array), tile)),
      rows_(array.rows()),
      cols_(array.cols()),
      tile_size_(attachment_->storage().tiling().step) {}

template <class T>
void TileMatrix<T>::wait() try {
  if (!attachment_) throw InvalidArgument("wait", "this", "has been moved from");
  attachment_->wait();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

#define INSTANTIATE(T) template class TileMatrix<T>;
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(Index)

}  // namespace tegula
