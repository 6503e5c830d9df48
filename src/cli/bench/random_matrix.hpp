// One matrix argument of a benchmarked call, or a stack of them, in the memory that --where names.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/check/generator.hpp"
#include "src/cli/check/source.hpp"
#include "src/cli/support/spread_matrix.hpp"
#include "tegula/stack.hpp"

namespace tegula::cli {

/// The matrices that cuSOLVER's eigensolvers take as workspace; ours take fewer.
inline constexpr std::size_t eigensolver_workspace = 4;

template <Scalar T>
class RandomMatrix {
 public:
  /// Allocates it without setting the entries. With a `count` it is a stack, whose members differ and lie
  /// side by side as one wide matrix. Data passes through a buffer of about `buffer_bytes`, since pageable
  /// copies are slow and so is pinning a whole matrix.
  RandomMatrix(Generator<T> generator, Place place, std::optional<Index> count = {},
               Index buffer_bytes = Index{128} << 20)
      : generator_(generator),
        place_(place),
        count_(count),
        matrix_(generator.rows(), generator.cols() * count.value_or(1), place),
        width_(std::max<Index>(1, buffer_bytes / Index{sizeof(T)} / std::max<Index>(1, generator.rows()))) {}

  /// The matrix, or a stack's first member.
  MatrixView<T> view() { return count_ ? matrix_.view().block(0, 0, rows(), cols()) : matrix_.view(); }
  MatrixView<T> first_columns(Index count) {
    if (!place_.block) return view().block(0, 0, rows(), count);
    return MatrixView<T>::block_cyclic(view().parts(), rows(), count, *place_.block, view().ld());
  }
  /// One matrix is a stack of one.
  StackView<T> stack() { return stack(cols()); }
  StackView<T> stack(Index columns) { return {first_columns(columns), count_.value_or(1), rows() * cols()}; }
  Index rows() const { return generator_.rows(); }
  Index cols() const { return generator_.cols(); }

  /// Sets the entries to the generator's.
  void generate() {
    if (is_plain()) return fill(0, matrix_.view());
    all_original().for_each_block([&](Index first, MatrixView<const T> block) {
      matrix_.for_each_piece(first, block.cols(), [&](Index j, MatrixView<T> piece) {
        copy_columns(piece.data(), &block(0, j), piece.cols());
      });
    });
  }

  /// The same, for a matrix that each call overwrites. On the device it keeps a copy, if that leaves ample
  /// room for a routine whose workspace is `spare` such matrices.
  void reset(std::size_t spare = 1) {
    if (pristine_) return copy_all(matrix_, *pristine_);
    generate();
    const std::size_t share = bytes(matrix_.parts().front().cols());
    if (on_device() && gpu::free_bytes() > (1 + spare) * share + (std::size_t{4} << 30))
      copy_all(pristine_.emplace(rows(), matrix_.cols(), place_), matrix_);
  }

  /// The entries that a call starts from. Threads may read a stack's members at the same time.
  Source<T> original(Index member = 0) {
    if (!count_) return all_original();
    const auto entries = std::make_shared<std::vector<T>>(rows() * cols());
    const MatrixView<T> own(entries->data(), rows(), cols());
    generator_.member(member).fill(0, own);
    return {rows(), cols(), std::max<Index>(1, cols()),
            [entries, own](Index first, Index count) { return own.block(0, first, own.rows(), count); }};
  }

  /// Brings a stack to the host in one copy, for current().
  void download() {
    if (!count_ || !on_device()) return;
    downloaded_.resize(rows() * matrix_.cols());
    copy_columns(downloaded_.data(), matrix_.view().data(), matrix_.cols());
  }

  /// The entries as they are now or, of a stack, as download() found them.
  Source<T> current(Index member = 0) {
    if (count_) {
      T* const all = on_device() ? downloaded_.data() : matrix_.view().data();
      return source_of<T>({all + member * rows() * cols(), rows(), cols()});
    }
    return {rows(), cols(), width_, [this](Index first, Index count) {
              if (is_plain()) return view().block(0, first, rows(), count);
              const MatrixView<T> block = buffer(count);
              matrix_.for_each_piece(first, count, [&](Index j, MatrixView<T> piece) {
                copy_columns(&block(0, j), piece.data(), piece.cols());
              });
              return block;
            }};
  }

 private:
  bool on_device() const { return matrix_.memory() == Memory::device; }
  std::size_t bytes(Index columns) const { return sizeof(T) * static_cast<std::size_t>(rows() * columns); }

  bool is_plain() const { return !on_device() && !place_.block; }

  /// Writes the columns of the wide matrix, from `first` on, into a block in host memory.
  void fill(Index first, MatrixView<T> block) const {
    parallel_for(block.cols(), rows(), [&](Index begin, Index end) {
      for (Index j = begin; j < end;) {
        const Index col = (first + j) % cols();
        const Index width = std::min(end - j, cols() - col);
        generator_.member((first + j) / cols()).fill(col, block.block(0, j, rows(), width));
        j += width;
      }
    });
  }

  Source<T> all_original() {
    return {rows(), matrix_.cols(), width_, [this](Index first, Index count) {
              const MatrixView<T> block = buffer(count);
              fill(first, block);
              return block;
            }};
  }

  void copy_columns(T* to, const T* from, Index count) const {
    if (on_device()) return gpu::copy(to, from, bytes(count));
    std::copy_n(from, rows() * count, to);
  }

  void copy_all(SpreadMatrix<T>& to, SpreadMatrix<T>& from) const {
    for (std::size_t i = 0; i < to.parts().size(); ++i)
      copy_columns(to.parts()[i].data(), from.parts()[i].data(), to.parts()[i].cols());
  }

  MatrixView<T> buffer(Index columns) {
    if (buffer_.cols() == 0) {
      buffer_ = Matrix<T>(rows(), std::min(width_, matrix_.cols()),
                          on_device() ? Memory::pinned : Memory::pageable);
    }
    return buffer_.view().block(0, 0, rows(), columns);
  }

  Generator<T> generator_;
  Place place_;
  std::optional<Index> count_;
  SpreadMatrix<T> matrix_;
  Index width_;
  std::optional<SpreadMatrix<T>> pristine_;
  Matrix<T> buffer_;
  std::vector<T> downloaded_;
};

}  // namespace tegula::cli
