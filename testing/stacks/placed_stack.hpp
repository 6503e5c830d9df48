// One argument of a routine on stacks, with junk wherever the routine must not look.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tegula/stack.hpp"
#include "testing/support/buffer.hpp"
#include "testing/support/random.hpp"

namespace tegula::test {

enum class Arrangement {
  packed,       ///< column-major, without gaps
  packed_rows,  ///< row-major, without gaps
  gaps,         ///< after each column or row, and after each member
  reversed,     ///< with a negative stride
  interleaved,  ///< as a(:, k, :)
  even_list,    ///< a list of what could be a strided stack
  list,         ///< in any order, and each with its own layout
};

/// What is left unset is chosen for each argument by itself. Members of differing sizes make a list.
struct Storage {
  std::optional<Arrangement> arrangement = {};
  std::optional<Memory> memory = {};
  std::optional<int> device = {};
  bool broadcast = false;  ///< whether all members of an input are one matrix
};

struct Shape {
  Index rows = 0;
  Index cols = 0;

  bool operator==(const Shape&) const = default;
};

/// A StackView without its type, which a test may tamper with.
struct Outline {
  struct Matrix {
    std::byte* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index ld = 1;
    Layout layout = Layout::column_major;
  };

  template <class T>
  StackView<T> view() const {
    const auto typed = [](const Matrix& a) {
      return MatrixView<T>(reinterpret_cast<T*>(a.data), a.rows, a.cols, a.ld, a.layout);
    };
    if (stride) return {members.empty() ? MatrixView<T>() : typed(members.front()), count, *stride};
    std::vector<MatrixView<T>> list;
    list.reserve(members.size());
    for (const Matrix& member : members) list.push_back(typed(member));
    return StackView<T>(std::move(list));
  }

  std::vector<Matrix> members;
  Index count = 0;
  std::optional<Index> stride;  ///< none for a list
};

class PlacedStack {
 public:
  PlacedStack() = default;
  /// All junk at first. Without a precision the entries are pivots.
  PlacedStack(Random& random, std::optional<Precision> precision, const std::vector<Shape>& shapes,
              bool is_vector, const Storage& storage);

  const Outline& outline() const { return outline_; }
  const std::string& description() const { return description_; }

  /// Sets a part of a member's leading block, without the diagonal for Diag::unit.
  void write(Index member, const Dense& values, Part part = Part::all, Diag diag = Diag::non_unit);
  /// Gives the arrays what was written, whatever a call has done to them.
  void upload() const;

  /// Looks at the arrays, for the two after it.
  void download();
  /// A part of a member's leading block, with zeros elsewhere.
  Dense take(Index member, Shape shape, Part part = Part::all);
  /// Where something has changed that was not taken, in words; empty if nothing has.
  std::string stray_change() const;

 private:
  struct Array {
    std::vector<std::byte> written;
    std::vector<std::byte> found;
    Buffer buffer;
  };
  struct Place {
    std::size_t array = 0;
    Index offset = 0;
  };

  Index lay_out_strided(Random& random, Arrangement arrangement, bool is_vector, const Storage& storage);
  void lay_out_list(Random& random, bool is_vector, std::vector<Index>& lengths);
  void allocate(Random& random, Index entries, const Storage& storage);

  /// Calls function(zero) with the type of the entries.
  template <class Function>
  void with_entry(const Function& function) const;
  /// Calls visit(row, col, byte in the member's array) for a part of its leading block.
  template <class Visit>
  void for_each(Index member, Shape shape, Part part, const Visit& visit) const;

  std::optional<Precision> precision_;
  Index entry_bytes_ = 0;
  Outline outline_;
  std::vector<Place> places_;
  std::vector<Array> arrays_;
  std::string description_;
};

}  // namespace tegula::test
