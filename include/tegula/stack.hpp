// Views of many matrices at once, and what became of each. tegula/stacks.hpp has the routines that take them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tegula/matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// A stack of matrices, its members, which count from 0. Like a MatrixView it owns no entries, and is checked
/// by the routine that gets it. A stack of vectors has one column in each member.
template <class T>
class StackView {
 public:
  StackView() = default;

  /// `count` matrices like `first`, each `stride` entries after the one before. An input may have the stride
  /// 0, so that one matrix serves them all.
  StackView(MatrixView<T> first, Index count, Index stride) : first_(first), count_(count), stride_(stride) {}

  /// The same without gaps.
  StackView(MatrixView<T> first, Index count)
      : StackView(first, count,
                  first.ld() * (first.layout() == Layout::row_major ? first.rows() : first.cols())) {}

  /// A list of matrices, which may differ in size, layout and kind of memory.
  explicit StackView(std::vector<MatrixView<T>> members)
      : count_(std::ssize(members)), list_(std::move(members)) {}

  /// A view converts to a read-only view.
  template <class U>
  requires std::same_as<T, const U> StackView(const StackView<U>& other)  // NOLINT(*-explicit-*)
      : first_(other.first()),
        count_(other.count()),
        stride_(other.stride()),
        list_(other.list().begin(), other.list().end()) {}

  /// `count` vectors of this length, without gaps.
  static StackView vectors(T* data, Index length, Index count) {
    return {MatrixView<T>(data, length, 1), count, length};
  }

  Index count() const { return count_; }

  /// One member, unchecked.
  MatrixView<T> operator[](Index member) const {
    if (!list_.empty()) return list_[member];
    const bool is_empty = first_.data() == nullptr;
    const MatrixView<T> own(is_empty ? nullptr : first_.data() + member * stride_, first_.rows(),
                            first_.cols(), first_.ld(), first_.layout());
    return first_.stream() ? own.after(*first_.stream()) : own;
  }

  /// Empty for a strided stack, which has the two after it instead.
  const std::vector<MatrixView<T>>& list() const { return list_; }
  MatrixView<T> first() const { return first_; }
  Index stride() const { return stride_; }

 private:
  MatrixView<T> first_;
  Index count_ = 0;
  Index stride_ = 0;
  std::vector<MatrixView<T>> list_;
};

/// A stack that a routine only reads. It takes a view of T or of const T.
template <class T>
using InputStack = std::type_identity_t<StackView<const T>>;

/// A Status for each member of a stack.
class [[nodiscard]] StackStatus {
 public:
  struct Failure {
    Index member;
    Status status;
  };

  StackStatus() = default;
  /// The failures are in the order of their members.
  explicit StackStatus(std::vector<Failure> failures) : failures_(std::move(failures)) {}

  /// Whether all members succeeded.
  bool ok() const { return failures_.empty(); }
  Status operator[](Index member) const;
  const std::vector<Failure>& failures() const { return failures_; }
  /// The first failure in words, such as "matrix 7 of the stack: the matrix is singular: …".
  std::string message() const;

 private:
  std::vector<Failure> failures_;
};

}  // namespace tegula
#pragma GCC visibility pop
