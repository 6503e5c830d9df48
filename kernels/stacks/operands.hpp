// Between the caller's matrices and the work arrays, and other steps that go entry by entry.
#pragma once

#include <cstring>

#include "kernels/stacks/crews.hpp"

namespace tegula::kernels::stacks {

/// One member of an operand, in its own size.
template <class Item>
class View {
 public:
  TEGULA_STEP View(const Operand& operand, Index number) : is_conjugated_(operand.orientation.conjugated) {
    const Member own = operand.list != nullptr ? operand.list[number] : operand.first;
    const bool turns = operand.orientation.transposed;
    address_ = operand.base + own.address + number * operand.stride;
    rows_ = static_cast<int>(turns ? own.cols : own.rows);
    cols_ = static_cast<int>(turns ? own.rows : own.cols);
    down_ = (own.is_row_major != turns ? own.ld : 1) * Index{sizeof(Item)};
    across_ = (own.is_row_major != turns ? 1 : own.ld) * Index{sizeof(Item)};
  }

  TEGULA_STEP int rows() const { return rows_; }
  TEGULA_STEP int cols() const { return cols_; }
  TEGULA_STEP bool has(int i, int j) const { return i < rows_ && j < cols_; }

  // On the host, the caller's complex numbers are less aligned than ours.

  TEGULA_STEP Item operator()(int i, int j) const {
#ifdef __CUDACC__
    return turned(*static_cast<const Item*>(at(i, j)));
#else
    Item x;
    std::memcpy(&x, at(i, j), sizeof(x));
    return turned(x);
#endif
  }

  TEGULA_STEP void set(int i, int j, Item x) const {
#ifdef __CUDACC__
    *static_cast<Item*>(at(i, j)) = turned(x);
#else
    const Item stored = turned(x);
    std::memcpy(at(i, j), &stored, sizeof(x));
#endif
  }

 private:
  TEGULA_STEP void* at(int i, int j) const {
    return reinterpret_cast<void*>(address_ + i * down_ + j * across_);  // NOLINT(performance-no-int-to-ptr)
  }
  TEGULA_STEP Item turned(Item x) const {
    if constexpr (std::is_arithmetic_v<Item>) {
      return x;
    } else {
      return conjugate_if(is_conjugated_, x);
    }
  }

  Index address_;
  Index down_;
  Index across_;
  int rows_;
  int cols_;
  bool is_conjugated_;
};

/// The entries that fall to one crew. If it `is_turned`, neighbouring threads go along its rows.
struct Patch {
  int row;
  int col;
  int rows;
  int cols;
  bool is_turned;

  template <class Crew, class ValueOf, class Store>
  TEGULA_STEP void transfer(Crew& crew, ValueOf value_of, Store store) const {
    crew.transfer(
        is_turned ? cols : rows, is_turned ? rows : cols,
        [&](int p, int q) { return value_of(row + (is_turned ? q : p), col + (is_turned ? p : q)); },
        [&](int p, int q, auto x) { store(row + (is_turned ? q : p), col + (is_turned ? p : q), x); });
  }

  template <class Crew, class N, class ValueOf>
  TEGULA_STEP void fill(Crew& crew, Plain<N> a, ValueOf value_of) const {
    transfer(crew, value_of, [&](int i, int j, N x) { a(i, j) = x; });
  }
};

template <class Step>
struct PatchStep {
  Patch whole;
  int height;
  int width;
  int down;  ///< patches in a column of them
  Step step;

  template <class Crew>
  TEGULA_STEP void operator()(Crew& crew) const {
    const int row = crew.piece % down * height;
    const int col = crew.piece / down * width;
    step(crew, Patch{row, col, std::min(height, whole.rows - row), std::min(width, whole.cols - col),
                     whole.is_turned});
  }
};

/// Calls step(crew, patch) for patches that cover a matrix of this size.
template <class W, class Step>
void for_each_patch(W& w, int rows, int cols, Step step, bool is_turned = false) {
  if (rows == 0 || cols == 0) return;
  constexpr int entries = 1024;
  constexpr int entries_a_thread = 8;
  const int height = std::min(rows, std::max(32, entries / cols));
  const int width = std::min(cols, entries / height);
  const auto down = static_cast<int>(ceil_div(rows, height));
  w.for_each_crew({.threads = static_cast<int>(ceil_div(height * width, entries_a_thread)),
                   .pieces = down * static_cast<int>(ceil_div(cols, width))},
                  PatchStep<Step>{{0, 0, rows, cols, is_turned}, height, width, down, step});
}

constexpr bool lies_in(Part part, int i, int j) {
  return part == Part::all || (part == Part::lower ? i >= j : i <= j);
}

/// A copy of a part of the operand, with zeros elsewhere. A smaller member gets `padding` on the rest of the
/// diagonal.
template <class N, class W>
Plain<N> load(W& w, const Operand& from, Part part = Part::all, RealOf<N> padding = 0,
              bool has_real_diagonal = false) {
  const Plain<N> to = w.template array<N>(from.rows, from.cols);
  for_each_patch(w, to.rows, to.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const View<N> own(from, crew.member);
    patch.fill(crew, crew(to), [&](int i, int j) {
      const N entry = own.has(i, j) && lies_in(part, i, j) ? own(i, j) : from_real<N>(i == j ? padding : 0);
      return has_real_diagonal && i == j ? from_real<N>(real_part(entry)) : entry;
    });
  });
  return to;
}

/// For which members a result is stored.
enum class If {
  ever,
  successful,
  solved,  ///< successful or failed
};

TEGULA_STEP inline bool holds(If condition, Index info) {
  return condition == If::ever || info == 0 || (condition == If::solved && info != unsolved);
}

/// Whether the operand's rows lie in one piece each.
constexpr bool is_stored_by_rows(const Operand& operand) {
  return operand.first.is_row_major != operand.orientation.transposed;
}

/// A member is also left out if its flag `unless` is set.
template <class N, class W>
void store(W& w, Plain<N> from, const Operand& to, If condition, Part part = Part::all,
           const int* unless = nullptr) {
  const auto step = [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    if (!holds(condition, *crew.info) || (unless != nullptr && *crew(unless) != 0)) return;
    const View<N> own(to, crew.member);
    const Plain<N> result = crew(from);
    const auto is_due = [&](int i, int j) { return own.has(i, j) && lies_in(part, i, j); };
    patch.transfer(
        crew, [&](int i, int j) { return is_due(i, j) ? result(i, j) : zero<N>(); },
        [&](int i, int j, N x) {
          if (is_due(i, j)) own.set(i, j, x);
        });
  };
  for_each_patch(w, to.rows, to.cols, step, is_stored_by_rows(to));
}

/// B = A, where A may be real, and with the identity's entries beyond A's.
template <class From, class N, class W>
void embed(W& w, Factor<From> a, Plain<N> b) {
  for_each_patch(w, b.rows, b.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const Factor<From> own = crew(a);
    patch.fill(crew, crew(b), [&](int i, int j) {
      if (i >= own.rows() || j >= own.cols()) return from_real<N>(i == j ? 1 : 0);
      if constexpr (std::same_as<From, N>) {
        return own(i, j);
      } else {
        return from_real<N>(own(i, j));
      }
    });
  });
}

template <class N, class W>
Plain<N> identity(W& w, int rows, int cols) {
  const Plain<N> a = w.template array<N>(rows, cols);
  embed(w, Factor<N>(a.block(0, 0, 0, 0)), a);
  return a;
}

template <class Step>
struct ColumnStep {
  int cols;
  int width;
  Step step;

  template <class Crew>
  TEGULA_STEP void operator()(Crew& crew) const {
    const int first = crew.piece * width;
    crew.for_columns(std::min(width, cols - first),
                     [&](auto& group, int j) { step(crew, group, first + j); });
  }
};

/// Calls step(post, group, j) for each column of a matrix of this size.
template <class W, class Step>
void for_each_column_of(W& w, int rows, int cols, Step step) {
  if (cols == 0) return;
  const int lanes = static_cast<int>(std::min(32U, std::bit_ceil(static_cast<unsigned>(rows / 4))));
  const int width = std::min(cols, 128 / lanes);
  w.for_each_crew({.threads = lanes * width, .pieces = static_cast<int>(ceil_div(cols, width))},
                  ColumnStep<Step>{cols, width, step});
}

template <class W>
using GroupOf = typename W::Crew::Group;

}  // namespace tegula::kernels::stacks
