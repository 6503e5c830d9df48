// The second tier. A routine on tile matrices checks its arguments, submits its tasks and returns, so
// successive calls overlap in one graph and the tiles stay on the GPUs between them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "tegula/matrix.hpp"
#include "tegula/types.hpp"

namespace tegula::matrix {
class Attachment;
}

#pragma GCC visibility push(default)
namespace tegula {

/// The caller's array, cut into tiles. From the first call on it until wait() returns or it is destroyed,
/// the array belongs to the library: the program must not read, change or free it, nor pass it through
/// another view. That first call waits for the view's stream, which must still exist. One thread at a time
/// may use a tile matrix.
template <class T>
class TileMatrix {
 public:
  /// Without `tile`, the tile size comes from the options, or else from the matrix and the machine.
  /// Matrices with different tile sizes work together, though more slowly.
  explicit TileMatrix(MatrixView<T> array, std::optional<Index> tile = {});
  /// A tile matrix that routines may only read.
  explicit TileMatrix(MatrixView<const T> array, std::optional<Index> tile = {});
  /// One column, as for pivots.
  explicit TileMatrix(std::span<T> array, std::optional<Index> tile = {})
      : TileMatrix(MatrixView<T>(array.data(), static_cast<Index>(array.size()), 1), tile) {}

  TileMatrix(const TileMatrix&) = delete;
  TileMatrix& operator=(const TileMatrix&) = delete;
  TileMatrix(TileMatrix&&) noexcept = default;
  TileMatrix& operator=(TileMatrix&&) noexcept = default;
  /// Waits as wait() does, but cannot report a failure.
  ~TileMatrix() = default;

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index tile_size() const { return tile_size_; }

  /// Waits for the calls on this matrix, brings their result into the array and hands the array back.
  /// Throws if a task that led to the result failed. Later calls take the array as it then is.
  void wait();

  /// For the library's own use.
  const std::shared_ptr<matrix::Attachment>& attachment() const { return attachment_; }

 private:
  std::shared_ptr<matrix::Attachment> attachment_;
  Index rows_ = 0;
  Index cols_ = 0;
  Index tile_size_ = 0;
};

/// LAPACK's pivots, counted from 1, as data in the graph.
using TilePivots = TileMatrix<Index>;

/// The result of a call on tile matrices or on a stream, which may still be running.
template <class Result>
class [[nodiscard]] Pending {
 public:
  Pending(std::function<Result()> await, std::function<bool()> poll)
      : await_(std::move(await)), poll_(std::move(poll)) {}

  /// Whether the call has ended, so that get() would not have to wait for its work.
  bool is_ready() const { return result_ || poll_(); }

  /// Waits for the call, and throws if one of its tasks failed. It may be called again.
  Result get() {
    if (!result_) {
      result_ = await_();
      await_ = nullptr;
      poll_ = nullptr;
    }
    return *result_;
  }

 private:
  std::function<Result()> await_;
  std::function<bool()> poll_;
  std::optional<Result> result_;
};

}  // namespace tegula
#pragma GCC visibility pop
