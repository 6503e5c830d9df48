// What every public routine does around its algorithm, in both tiers: take and check the operands, choose
// tiles, submit, and then wait if the operands are views.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "src/matrix/attachment.hpp"
#include "src/matrix/tiling.hpp"
#include "src/runtime/base/host_is_full.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/run/venue.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula::drivers {

using matrix::Shape;
using runtime::Graph;

/// The letter by which LAPACK names the precision.
template <Scalar T>
inline constexpr char precision = by_precision<T>('s', 'd', 'c', 'z');

class Call {
 public:
  Call(char precision, const char* routine);

  template <class T>
  Block<T> input(const char* name, MatrixView<const T> view) {
    return take(name, matrix::AnyView(view), false).template block<T>();
  }
  template <class T>
  Block<T> output(const char* name, MatrixView<T> view) {
    return take(name, matrix::AnyView(view), true).template block<T>();
  }
  template <class T>
  Block<T> input(const char* name, const TileMatrix<T>& tiles) {
    return take(name, tiles.attachment(), false).template block<T>();
  }
  template <class T>
  Block<T> output(const char* name, TileMatrix<T>& tiles) {
    return take(name, tiles.attachment(), true).template block<T>();
  }

  /// The first `count` entries of a vector, or all that it has.
  template <class T>
  Block<T> input(const char* name, std::span<const T> vector, std::optional<Index> count) {
    return first(name,
                 input(name, MatrixView<const T>(vector.data(),
                                                 std::min(std::ssize(vector), count.value_or(INT64_MAX)), 1)),
                 count);
  }
  template <class T>
  Block<T> output(const char* name, std::span<T> vector, std::optional<Index> count) {
    return first(name,
                 output(name, MatrixView<T>(vector.data(),
                                            std::min(std::ssize(vector), count.value_or(INT64_MAX)), 1)),
                 count);
  }
  template <class T>
  Block<T> input(const char* name, const TileMatrix<T>& vector, std::optional<Index> count) {
    return first(name, input(name, vector), count);
  }
  template <class T>
  Block<T> output(const char* name, TileMatrix<T>& vector, std::optional<Index> count) {
    return first(name, output(name, vector), count);
  }

  /// In the order in which they were taken.
  matrix::Attachment& operand(std::size_t index) { return *operands_[index].attachment; }

  template <class... Words>
  [[noreturn]] void refuse(const char* name, const Words&... problem) const {
    throw InvalidArgument(routine_, name, text(problem...));
  }

  /// Another language can pass any number as an enumeration.
  template <class Enum>
  void require_at_most(const char* name, Enum value, Enum last) const {
    if (value < Enum{} || value > last) refuse(name, "has the illegal value ", static_cast<int>(value));
  }
  void require_legal(const char* name, Uplo value) const { require_at_most(name, value, Uplo::upper); }
  void require_legal(const char* name, Op value) const { require_at_most(name, value, Op::adjoint); }
  void require_legal(const char* name, Side value) const { require_at_most(name, value, Side::right); }
  void require_legal(const char* name, Diag value) const { require_at_most(name, value, Diag::unit); }
  void require_legal(const char* name, Part value) const { require_at_most(name, value, Part::upper); }
  void require_legal(const char* name, Norm value) const { require_at_most(name, value, Norm::frobenius); }

  template <class T>
  void require_square(const char* name, Block<T> a) const {
    if (a.rows() != a.cols()) refuse(name, "is ", a.rows(), " x ", a.cols(), ", but must be square");
  }

  /// `a` is the argument as `op` turns it.
  template <class T>
  void require_size(const char* name, Block<T> a, Index rows, Index cols, Op op = Op::none) const {
    if (a.rows() == rows && a.cols() == cols) return;
    if (op != Op::none) return require_size(name, transposed(a), cols, rows);
    refuse(name, "is ", a.rows(), " x ", a.cols(), ", but must be ", rows, " x ", cols,
           " to match the others");
  }

  /// Follows the checks: cuts the views into tiles, `main` in this shape, and waits for the caller's streams.
  template <class T>
  Graph& begin(Block<T> main, Shape shape = Shape::squares) {
    return begin(main.storage(), {main.rows(), main.cols()}, main.orientation().transposed, shape);
  }

  /// Follows begin(): gives an operand, or all of them, other tiles. Tile matrices keep theirs.
  void cut_again(const runtime::Storage& operand, const runtime::Tiling& tiling);
  void cut_all_again(const runtime::Tiling& tiling);
  /// The same, with the block columns that it would have as the main operand.
  template <class T>
  void cut_in_columns(Block<T> operand) {
    cut_again(operand.storage(),
              tiling(operand.storage().array(), Shape::columns, operand.orientation().transposed));
  }

  /// The width of the block columns for a workspace of this operand's size.
  template <class T>
  Index strip_width(Block<T> operand) const {
    return stretched(matrix::block_columns(tile_size_), {operand.rows(), operand.cols()}, sizeof(T))
        .tile.cols;
  }

  const Options& options() const { return options_; }
  /// Once it has begun: false if the call runs in the calling thread.
  bool has_workers() const { return hold_.has_value(); }
  /// Those that run its tasks.
  Index gpus() const;
  bool has_cuda() const;
  /// The size of the operands that a GPU may have to copy.
  Index copied_bytes() const;

  /// The graph that is being built. After submit() it is a new one.
  Graph& graph() { return graph_; }

  /// An array that lasts as long as the graph's tasks, tiled as the main operand is.
  template <class T>
  std::shared_ptr<runtime::Storage> temporary(Index rows, Index cols, runtime::Storage::Keep keep) {
    const runtime::Tiling squares = matrix::tiling(Shape::squares, tile_size_, false, false);
    return graph_.temporary({rows, cols}, sizeof(T), stretched(squares, {rows, cols}, sizeof(T)), keep);
  }

  /// An array in block columns of this width, which keeps its entries past submit() until the call's end.
  template <class T>
  Block<T> workspace(Index rows, Index cols, Index width) {
    const auto& storage = workspaces_.emplace_back(std::make_shared<runtime::Storage>(
        runtime::Extent{matrix::padded(rows), cols}, sizeof(T), runtime::Storage::Keep::nothing));
    storage->set_tiling(matrix::block_columns(width));
    return Block<T>(*storage)({0, rows});
  }

  /// Frees them early, once their tasks are done.
  void drop_workspaces() { workspaces_.clear(); }

  /// LAPACK's `info` as data in the graph, at first 0.
  Block<Index> info();

  /// For a call that needs a result before it can go on.
  std::shared_ptr<runtime::Batch> submit();

  /// Submits the rest. The operands that are views then hold their results.
  std::shared_ptr<runtime::Batch> end();

  /// end(), for a routine in which a positive `info` means `failure`. Minus a column means not_finite.
  Pending<Status> end(Outcome failure);

 private:
  struct Operand {
    const char* name;
    std::shared_ptr<matrix::Attachment> attachment;
    bool is_output;
    bool is_view;
  };

  template <class T>
  Block<T> first(const char* name, Block<T> vector, std::optional<Index> count) const {
    if (vector.cols() != 1 || vector.orientation().transposed)
      refuse(name, "must be one column, column-major");
    if (vector.rows() < count.value_or(0))
      refuse(name, "has ", vector.rows(), " entries, but needs ", *count);
    return vector({0, count.value_or(vector.rows())});
  }

  matrix::Attachment& take(const char* name, const matrix::AnyView& view, bool is_output);
  matrix::Attachment& take(const char* name, std::shared_ptr<matrix::Attachment> attachment, bool is_output);
  bool is_small() const;
  void find_workers();
  std::shared_ptr<runtime::Batch> submit(bool is_only_graph);
  void require_reachable(const Operand& operand) const;
  std::optional<Index> tuned_tile(const runtime::Array& main, Shape shape) const;
  runtime::Tiling tiling(const runtime::Array& array, Shape shape, bool transposed) const;
  runtime::Tiling stretched(const runtime::Tiling& tiling, runtime::Extent array, Index entry_bytes) const;
  void require_moderate_graph() const;
  Graph& begin(runtime::Storage& main, runtime::Extent size, bool transposed, Shape shape);

  char precision_;
  const char* routine_;
  Options options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<runtime::Venue> hold_;   ///< unless the call runs in the calling thread
  std::optional<runtime::Awake> awake_;  ///< between the graphs of a call that has several
  std::vector<Operand> operands_;
  std::vector<std::shared_ptr<runtime::Storage>> workspaces_;
  Graph graph_;
  std::shared_ptr<runtime::Storage> info_;
  runtime::Extent size_;
  Index tile_size_ = 1;
  Index tasks_ = 0;
  bool avoids_gpus_ = false;  ///< they are full
};

/// Batch::get, for a Pending, which outlives its routine's handler of std::bad_alloc.
void await(runtime::Batch& batch);

/// op(Q) C or C op(Q), as Q or Qᴴ times a turned C.
template <Scalar T>
struct LeftProduct {
  Block<T> c;
  bool is_adjoint;
};

template <Scalar T>
LeftProduct<T> as_left_product(Side side, Op op, Block<T> c) {
  // C op(Q) = (op(Q)ᴴ Cᴴ)ᴴ, and Qᵀ C is the conjugate of Qᴴ times the conjugate of C.
  const bool is_left = side == Side::left;
  return {(is_left ? c : adjoint(c)).turned({.conjugated = op == Op::transpose}),
          (op != Op::none) == is_left};
}

/// The entries of a temporary result, once its batch has finished.
template <class T>
std::span<T> entries(const runtime::Storage& storage) {
  const runtime::Array& array = storage.array();
  return {reinterpret_cast<T*>(array.data), static_cast<std::size_t>(array.extent.rows * array.extent.cols)};
}

}  // namespace tegula::drivers
