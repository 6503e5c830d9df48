// One of the caller's stacks, checked and without its type.
#pragma once

#include <functional>
#include <span>

#include "kernels/stacks/job.hpp"
#include "src/matrix/attachment.hpp"
#include "tegula/stack.hpp"

namespace tegula::matrix {

using kernels::stacks::Member;

class AnyStack {
 public:
  /// Throws InvalidArgument, for that argument of that routine, unless every member is well formed.
  template <class T>
  AnyStack(const StackView<T>& view, const char* routine, const char* name)
      : routine_(routine),
        name_(name),
        count_(view.count()),
        entry_bytes_(sizeof(T)),
        is_written_(!std::is_const_v<T>),
        is_strided_(view.list().empty()) {
    if (is_strided_) take_strided(AnyView(view.first()), view.stride());
    for (const MatrixView<T>& member : view.list()) take(AnyView(member), std::ssize(listed_));
  }

  const char* name() const { return name_; }
  Index count() const { return count_; }
  Index entry_bytes() const { return entry_bytes_; }
  bool is_written() const { return is_written_; }
  /// Whether all members are like the first.
  bool is_strided() const { return is_strided_; }
  /// In bytes.
  Index stride() const { return stride_; }

  Member operator[](Index k) const {
    Member own = listed_[is_strided_ ? 0 : k].member;
    own.address += k * stride_;
    return own;
  }
  /// None for host memory, and for a member without entries.
  std::optional<int> device(Index k) const { return listed_[is_strided_ ? 0 : k].device; }
  /// A member's columns as they are stored.
  Tile<std::byte> bytes(Index k) const;

  /// Only the first rows and columns of the next member count, or of all if it is the only one named.
  void keep(Index rows, Index cols) { kept_.push_back({rows, cols}); }
  /// Follows all calls of keep(), and trims the members. A strided stack may become a list.
  void settle();

  [[noreturn]] void refuse(Index k, const std::string& problem) const;
  /// Waits for the caller's streams, but for the one that the call `is_queued` on.
  void await_caller(bool is_queued) const;

 private:
  struct Placed {
    Member member;
    std::optional<int> device;
  };
  struct Wait {
    std::optional<Stream> stream;
    runtime::cuda::Location location;
  };

  void take(const AnyView& view, Index k);
  void take_strided(AnyView first, Index stride);

  const char* routine_;
  const char* name_;
  Index count_;
  Index entry_bytes_;
  bool is_written_;
  bool is_strided_;
  Index stride_ = 0;
  std::vector<Placed> listed_;  ///< of a strided stack, only the first
  std::vector<runtime::Extent> kept_;
  std::vector<Wait> waits_;
};

/// Throws InvalidArgument if a member that is written overlaps any other. But a member of `replacing` may be
/// that of the first stack, or its first columns.
void require_apart(std::span<const AnyStack> stacks, const AnyStack* replacing);

}  // namespace tegula::matrix
