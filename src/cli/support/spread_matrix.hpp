// A matrix in one array, or dealt out over the GPUs in use.
#pragma once

#include <optional>
#include <vector>

#include "tegula/matrix.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {

/// Of the blocks, unless --block gives it.
inline constexpr Index default_block = 2048;

struct Place {
  Memory memory = Memory::pageable;
  /// The matrix is then block-cyclic over the GPUs in use or, where there is none, two arrays on the host.
  std::optional<Index> block = {};
};

template <Scalar T>
class SpreadMatrix {
 public:
  SpreadMatrix(Index rows, Index cols, Place place) {
    const auto [memory, block] = place;
    if (!block) {
      // OpenBLAS 0.3.21's complex gemv reads one entry past a row, so LAPACK as a peer needs a spare column.
      const Index spare = is_complex<T> && memory != Memory::device ? 1 : 0;
      view_ = parts_.emplace_back(rows, cols + spare, memory).view().block(0, 0, rows, cols);
      return;
    }
    const std::vector<Device> gpus = machine().cuda_devices();
    const Index count = gpus.empty() ? 2 : std::ssize(gpus);
    for (Index i = 0; i < count; ++i) {
      const Index width = columns_of_part(cols, *block, count, i);
      parts_.push_back(gpus.empty() ? Matrix<T>(rows, width)
                                    : Matrix<T>(rows, width, Memory::device, gpus[i].id));
      addresses_.push_back(parts_.back().data());
    }
    view_ = MatrixView<T>::block_cyclic(addresses_, rows, cols, *block, std::max<Index>(rows, 1));
  }

  MatrixView<T> view() { return view_; }
  Index rows() const { return view_.rows(); }
  Index cols() const { return view_.cols(); }
  std::vector<Matrix<T>>& parts() { return parts_; }
  Memory memory() const { return parts_.front().memory(); }

  /// Calls visit(first, piece) for each run of these columns that lies in one array, counting from their
  /// first.
  template <class Visit>
  void for_each_piece(Index first, Index count, Visit visit) {
    const Index block = addresses_.empty() ? view_.cols() : view_.block_width();
    const Index parts = std::ssize(parts_);
    for (Index done = 0; done < count;) {
      const Index col = first + done;
      const Index width = std::min(count - done, block - col % block);
      const Index local = col / block / parts * block + col % block;
      visit(done, parts_[col / block % parts].view().block(0, local, view_.rows(), width));
      done += width;
    }
  }

 private:
  std::vector<Matrix<T>> parts_;
  std::vector<T*> addresses_;
  MatrixView<T> view_;
};

}  // namespace tegula::cli
