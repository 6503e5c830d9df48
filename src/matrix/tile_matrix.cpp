#include "tegula/tile_matrix.hpp"

#include <climits>

#include "src/matrix/attachment.hpp"
#include "src/matrix/tiling.hpp"
#include "src/runtime/text.hpp"

namespace tegula {
namespace {

std::shared_ptr<matrix::Attachment> attach(const matrix::AnyView& view, std::optional<Index> tile) {
  if (tile && (*tile < 1 || *tile > INT_MAX)) {
    throw InvalidArgument("TileMatrix", "tile", text("is ", *tile, ", but must be from 1 to ", INT_MAX));
  }
  auto attachment = std::make_shared<matrix::Attachment>(view, "TileMatrix", "array");
  runtime::Storage& storage = attachment->storage();
  if (!tile) tile = options().tile;
  bool in_place = false;
  runtime::Demand demand;
  attachment->add_to(demand);
  if (const runtime::Venue venue(demand); venue.has_workers()) {
    in_place = matrix::stays_in_place(storage.array());
    // Sized as a square, so that a matrix and its right-hand sides agree.
    const Index n = std::max(view.rows, view.cols);
    if (!tile)
      tile = matrix::choose_tile_size(matrix::Shape::swapped_squares, {n, n}, view.entry_bytes, in_place);
  }
  storage.set_tiling(matrix::tiling(matrix::Shape::squares, tile.value_or(matrix::tile_size_without_workers),
                                    false, in_place));
  return attachment;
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
void TileMatrix<T>::wait() {
  if (!attachment_) throw InvalidArgument("wait", "this", "has been moved from");
  attachment_->wait();
}

#define INSTANTIATE(T) template class TileMatrix<T>;
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(Index)

}  // namespace tegula
