// One matrix argument of a benchmarked call, in the memory that --where names.
#pragma once

#include <algorithm>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/check/generator.hpp"
#include "src/cli/check/source.hpp"
#include "src/cli/support/spread_matrix.hpp"

namespace tegula::cli {

/// The matrices that cuSOLVER's eigensolvers take as workspace; ours take fewer.
inline constexpr std::size_t eigensolver_workspace = 4;

template <Scalar T>
class RandomMatrix {
 public:
  /// Allocates it without setting the entries. Data passes through a buffer of about `buffer_bytes`, since
  /// pageable copies are slow and so is pinning a whole matrix.
  RandomMatrix(Generator<T> generator, Place place, Index buffer_bytes = Index{128} << 20)
      : generator_(generator),
        place_(place),
        matrix_(generator.rows(), generator.cols(), place),
        width_(std::max<Index>(1, buffer_bytes / Index{sizeof(T)} / std::max<Index>(1, generator.rows()))) {}

  MatrixView<T> view() { return matrix_.view(); }
  MatrixView<T> first_columns(Index count) {
    if (!place_.block) return view().block(0, 0, rows(), count);
    return MatrixView<T>::block_cyclic(view().parts(), rows(), count, *place_.block, view().ld());
  }
  Index rows() const { return matrix_.rows(); }
  Index cols() const { return matrix_.cols(); }

  /// Sets the entries to the generator's.
  void generate() {
    if (is_plain()) return generator_.fill(0, view());
    original().for_each_block([&](Index first, MatrixView<const T> block) {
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
      copy_all(pristine_.emplace(rows(), cols(), place_), matrix_);
  }

  /// The entries that a call starts from.
  Source<T> original() {
    return {rows(), cols(), width_, [this](Index first, Index count) {
              const MatrixView<T> block = buffer(count);
              generator_.fill(first, block);
              return block;
            }};
  }

  /// The entries as they are now.
  Source<T> current() {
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
      buffer_ = Matrix<T>(rows(), std::min(width_, cols()), on_device() ? Memory::pinned : Memory::pageable);
    }
    return buffer_.view().block(0, 0, rows(), columns);
  }

  Generator<T> generator_;
  Place place_;
  SpreadMatrix<T> matrix_;
  Index width_;
  std::optional<SpreadMatrix<T>> pristine_;
  Matrix<T> buffer_;
};

}  // namespace tegula::cli
