// One matrix argument of a benchmarked call, in the memory that --where names.
#pragma once

#include <algorithm>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/check/generator.hpp"
#include "src/cli/check/source.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

/// The matrices that cuSOLVER's eigensolvers take as workspace; ours take fewer.
inline constexpr std::size_t eigensolver_workspace = 4;

template <Scalar T>
class Operand {
 public:
  /// Allocates it without setting the entries. Data passes through a buffer of about `buffer_bytes`, since
  /// pageable copies are slow and so is pinning a whole matrix.
  Operand(Generator<T> generator, Memory memory, Index buffer_bytes = Index{128} << 20)
      : generator_(generator),
        matrix_(generator.rows(), generator.cols(), memory),
        width_(std::max<Index>(1, buffer_bytes / Index{sizeof(T)} / std::max<Index>(1, generator.rows()))) {}

  MatrixView<T> view() { return matrix_.view(); }
  Index rows() const { return matrix_.rows(); }
  Index cols() const { return matrix_.cols(); }

  /// Sets the entries to the generator's.
  void generate() {
    if (!on_device()) return generator_.fill(0, view());
    original().for_each_block([&](Index first, MatrixView<const T> block) {
      gpu::copy(matrix_.data() + first * rows(), block.data(), bytes(block.cols()));
    });
  }

  /// The same, for a matrix that each call overwrites. On the device it keeps a copy, if that leaves ample
  /// room for a routine whose workspace is `spare` such matrices.
  void reset(std::size_t spare = 1) {
    if (pristine_.cols() > 0) return gpu::copy(matrix_.data(), pristine_.data(), bytes(cols()));
    generate();
    if (on_device() && gpu::free_bytes() > (1 + spare) * bytes(cols()) + (std::size_t{4} << 30)) {
      pristine_ = Matrix<T>(rows(), cols(), Memory::device);
      gpu::copy(pristine_.data(), matrix_.data(), bytes(cols()));
    }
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
              if (!on_device()) return view().block(0, first, rows(), count);
              const MatrixView<T> block = buffer(count);
              gpu::copy(block.data(), matrix_.data() + first * rows(), bytes(count));
              return block;
            }};
  }

 private:
  bool on_device() const { return matrix_.memory() == Memory::device; }
  std::size_t bytes(Index columns) const { return sizeof(T) * static_cast<std::size_t>(rows() * columns); }

  MatrixView<T> buffer(Index columns) {
    if (buffer_.cols() == 0) {
      buffer_ = Matrix<T>(rows(), std::min(width_, cols()), on_device() ? Memory::pinned : Memory::pageable);
    }
    return buffer_.view().block(0, 0, rows(), columns);
  }

  Generator<T> generator_;
  Matrix<T> matrix_;
  Index width_;
  Matrix<T> pristine_;
  Matrix<T> buffer_;
};

}  // namespace tegula::cli
