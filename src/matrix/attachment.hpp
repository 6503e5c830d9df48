// The caller's array while the library works on it: for one call, or behind a tile matrix.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "src/matrix/block.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/cuda.hpp"
#include "src/runtime/run/batch.hpp"
#include "src/runtime/run/venue.hpp"
#include "tegula/matrix.hpp"

namespace tegula::matrix {

/// A view without its type.
struct AnyView {
  template <class T>
  explicit AnyView(MatrixView<T> view)
      : data(view.data()),
        rows(view.rows()),
        cols(view.cols()),
        ld(view.ld()),
        entry_bytes(sizeof(T)),
        layout(view.layout()),
        stream(view.stream()),
        read_only(std::is_const_v<T>),
        parts(view.parts().begin(), view.parts().end()),
        block_width(view.block_width()) {}

  const void* data;
  Index rows;
  Index cols;
  Index ld;
  Index entry_bytes;
  Layout layout;
  std::optional<Stream> stream;
  bool read_only;
  std::vector<const void*> parts;
  Index block_width;
};

/// A view, or a part of a block-cyclic one, that has entries.
struct LocatedPart {
  Tile<std::byte> bytes;
  runtime::cuda::Location location;
};

/// The end of a message about one member of a stack.
inline std::string in_member(Index member) { return text(", in matrix ", member, " of the stack"); }

struct Argument {
  const char* routine;
  const char* name;
  std::optional<Index> member = {};  ///< of a stack

  template <class... Words>
  [[noreturn]] void refuse(const Words&... problem) const {
    throw InvalidArgument(routine, name, text(problem..., member ? in_member(*member) : ""));
  }
};

/// Checks the view, and finds out where it lies.
std::vector<LocatedPart> examine(const AnyView& view, Argument argument);

class Attachment {
 public:
  /// Throws InvalidArgument, for that argument of that routine, unless the view is well formed.
  Attachment(const AnyView& view, const char* routine, const char* argument);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment();

  template <class T>
  Block<T> block() {
    return Block<T>(storage_).turned({.transposed = view_.layout == Layout::row_major});
  }

  runtime::Storage& storage() { return storage_; }
  bool read_only() const { return view_.read_only; }
  bool overlaps(const Attachment& other) const;
  /// Adds what a call on this array needs of the runtime.
  void add_to(runtime::Demand& demand) const;

  /// Waits for the caller's stream, unless tasks have the array already, or the call `is_queued` on it.
  void await_caller(bool is_queued = false) const;
  /// Notes a call whose tasks use the array.
  void used_by(std::shared_ptr<runtime::Batch> batch);
  /// Waits for those calls and hands the array back. Throws if a task failed to write it.
  void wait();

 private:
  AnyView view_;
  std::vector<LocatedPart> parts_;
  runtime::Storage storage_;
  std::vector<std::shared_ptr<runtime::Batch>> batches_;
};

}  // namespace tegula::matrix
