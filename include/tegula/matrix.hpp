// Views over the caller's arrays, and matrices that own theirs.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "tegula/errors.hpp"
#include "tegula/types.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name

#pragma GCC visibility push(default)
namespace tegula {

/// The same type as cudaStream_t.
using Stream = CUstream_st*;

enum class Memory { pageable, pinned, device };

/// A matrix in pageable, pinned or device memory; a routine finds out which from the pointer. The view
/// owns nothing, and its fields are checked by the routine that gets it. Indices count from 0.
template <class T>
class MatrixView {
 public:
  MatrixView() = default;

  /// `ld` is the distance, in entries, between columns, or between rows of a row-major matrix.
  MatrixView(T* data, Index rows, Index cols, Index ld, Layout layout = Layout::column_major)
      : data_(data), rows_(rows), cols_(cols), ld_(ld), layout_(layout) {}

  /// A matrix without padding.
  MatrixView(T* data, Index rows, Index cols, Layout layout = Layout::column_major)
      : MatrixView(data, rows, cols, std::max<Index>(1, layout == Layout::column_major ? rows : cols),
                   layout) {}

  /// A view converts to a read-only view.
  template <class U>
  requires std::same_as<T, const U> MatrixView(const MatrixView<U>& other)  // NOLINT(*-explicit-*)
      : MatrixView(other.data(), other.rows(), other.cols(), other.ld(), other.layout()) {
    stream_ = other.stream();
    parts_ = other.parts();
    block_width_ = other.block_width();
  }

  /// A matrix whose columns are dealt out in blocks of `width`, as for MAGMA's and cuSOLVER's routines on
  /// several GPUs: block j lies in parts[j % parts.size()], after that part's earlier blocks. Each part is
  /// column-major with the leading dimension `ld`. Either each lies on some GPU, or all lie on the host. The
  /// list must outlive the view. Such a view has no data(), entries, blocks or transpose of its own.
  static MatrixView block_cyclic(std::span<T* const> parts, Index rows, Index cols, Index width, Index ld) {
    MatrixView spread(nullptr, rows, cols, ld, Layout::block_cyclic);
    spread.parts_ = parts;
    spread.block_width_ = width;
    return spread;
  }

  T* data() const { return data_; }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index ld() const { return ld_; }
  Layout layout() const { return layout_; }
  std::optional<Stream> stream() const { return stream_; }
  std::span<T* const> parts() const { return parts_; }
  Index block_width() const { return block_width_; }

  /// One entry, unchecked. The host can use it only in host memory.
  T& operator()(Index row, Index col) const { return data_[offset(row, col)]; }

  /// The rows × cols submatrix whose first entry is (row, col).
  MatrixView block(Index row, Index col, Index rows, Index cols) const {
    if (layout_ == Layout::block_cyclic) throw InvalidArgument("block", "this", "is block-cyclic");
    if (row < 0 || row > rows_) throw InvalidArgument("block", "row", "is outside the matrix");
    if (col < 0 || col > cols_) throw InvalidArgument("block", "col", "is outside the matrix");
    if (rows < 0 || rows > rows_ - row) throw InvalidArgument("block", "rows", "does not fit the matrix");
    if (cols < 0 || cols > cols_ - col) throw InvalidArgument("block", "cols", "does not fit the matrix");
    MatrixView part = *this;
    if (rows > 0 && cols > 0) part.data_ += offset(row, col);
    part.rows_ = rows;
    part.cols_ = cols;
    return part;
  }

  /// The same array, read as the transpose.
  MatrixView transposed() const {
    if (layout_ == Layout::block_cyclic) throw InvalidArgument("transposed", "this", "is block-cyclic");
    MatrixView other = *this;
    std::swap(other.rows_, other.cols_);
    other.layout_ = layout_ == Layout::column_major ? Layout::row_major : Layout::column_major;
    return other;
  }

  /// The same view, for a routine to use only after the work that is then queued on `stream`. Without
  /// this, pinned and device memory are ordered after CUDA's legacy default stream.
  MatrixView after(Stream stream) const {
    MatrixView other = *this;
    other.stream_ = stream;
    return other;
  }

 private:
  Index offset(Index row, Index col) const {
    return layout_ == Layout::column_major ? row + col * ld_ : col + row * ld_;
  }

  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index ld_ = 1;
  Layout layout_ = Layout::column_major;
  std::optional<Stream> stream_;
  std::span<T* const> parts_;
  Index block_width_ = 0;
};

/// How many of a block-cyclic matrix's columns lie in one of its `parts`, which count from 0.
constexpr Index columns_of_part(Index cols, Index width, Index parts, Index part) {
  const Index round = width * parts;
  return cols / round * width + std::clamp<Index>(cols % round - part * width, 0, width);
}

/// A matrix that a routine only reads. It takes a view of T or of const T.
template <class T>
using Input = std::type_identity_t<MatrixView<const T>>;

/// A column-major matrix without padding that owns its memory. T is a Scalar or Index.
template <class T>
class Matrix {
 public:
  Matrix() = default;

  /// Allocates without setting the entries. `device` is the CUDA device for Memory::device, by default
  /// the first that the options allow. Where no GPU is in use, pinned memory is plain memory, and
  /// device memory throws DeviceError.
  Matrix(Index rows, Index cols, Memory memory = Memory::pageable, std::optional<int> device = {});

  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;
  Matrix(Matrix&& other) noexcept { swap(other); }
  Matrix& operator=(Matrix&& other) noexcept {
    Matrix(std::move(other)).swap(*this);
    return *this;
  }
  ~Matrix() = default;

  MatrixView<T> view() { return view_; }
  MatrixView<const T> view() const { return view_; }
  T* data() { return view_.data(); }
  const T* data() const { return view_.data(); }
  Index rows() const { return view_.rows(); }
  Index cols() const { return view_.cols(); }
  Memory memory() const { return memory_; }

  /// One entry, unchecked. The host can use it only in host memory.
  T& operator()(Index row, Index col) { return view_(row, col); }
  const T& operator()(Index row, Index col) const { return view_(row, col); }

 private:
  void swap(Matrix& other) noexcept {
    std::swap(allocation_, other.allocation_);
    std::swap(view_, other.view_);
    std::swap(memory_, other.memory_);
  }

  std::shared_ptr<void> allocation_;
  MatrixView<T> view_;
  Memory memory_ = Memory::pageable;
};

}  // namespace tegula
#pragma GCC visibility pop
