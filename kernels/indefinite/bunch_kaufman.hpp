// A panel of Bunch and Kaufman's factorization, written once for a core and for a GPU.
//
// The updates of the panel's steps wait as A − L Wᵀ, where W is L D, conjugated if A is Hermitian. A step
// forms only the one or two columns that it looks at.
//
// No row moves before the panel ends. Each has a *position*, which is where the interchanges so far would
// have put it. So whoever owns a row is the only one to write it, and all meet only to agree on the largest
// entry of a column. That sharing of rows is the job of a Crew:
//
//   for_each_row(f), for_each_entry(cols, f)   call f(i) or f(i, j) for the caller's rows
//   search(cols, weight, load, judge)          for each row, calls judge(i, load(i), Σ L(i, j) weight(j));
//                                              then all meet, and get the best Candidate that it returned
//   remember(i, j, x)                          learns that L(i, j) = x, which it may keep at hand
//   meet()                                     waits for all; what they have written is then visible
//   row_at(position), seat(row, position)      which row is at each position of the panel
//   leads()                                    true for one caller
#pragma once

#include "kernels/indefinite/lasyf.hpp"

namespace tegula::kernels::indefinite {

/// (1 + √17) / 8, with which entries can grow no more in a 2 × 2 step than in two 1 × 1 steps.
inline constexpr double growth_balance = 0.64038820320220756873;

/// A row's claim to have the largest entry of a column.
struct alignas(16) Candidate {
  double size = -1;
  int rank = 0;  ///< its position in the order of the array: of equal entries, the first counts
  int row = 0;

  constexpr bool beats(Candidate other) const {
    return size != other.size ? size > other.size : rank < other.rank;
  }
};

/// A tile whose rows, or columns too, may be read backward.
template <Scalar T>
class Turned {
 public:
  using N = Number<T>;

  Turned(Tile<T> a, bool last_row_first, bool last_col_first = false)
      : data_(
            reinterpret_cast<Real<T>*>(&a(last_row_first ? a.rows - 1 : 0, last_col_first ? a.cols - 1 : 0))),
        down_((last_row_first ? -parts : parts) * a.row_stride()),
        across_((last_col_first ? -parts : parts) * a.col_stride()) {}

  TEGULA_ANYWHERE N get(int i, int j) const {
    const Real<T>* const entry = data_ + i * down_ + j * across_;
    if constexpr (goes_by_parts) {
      return {entry[0], entry[1]};
    } else {
      return *reinterpret_cast<const N*>(entry);
    }
  }

  TEGULA_ANYWHERE void set(int i, int j, N x) const {
    Real<T>* const entry = data_ + i * down_ + j * across_;
    if constexpr (goes_by_parts) {
      entry[0] = x.re;
      entry[1] = x.im;
    } else {
      *reinterpret_cast<N*>(entry) = x;
    }
  }

 private:
  static constexpr Index parts = is_complex<T> ? 2 : 1;
#ifdef __CUDA_ARCH__
  static constexpr bool goes_by_parts = false;
#else  // the caller's complex numbers are aligned less strictly than N
  static constexpr bool goes_by_parts = is_complex<T>;
#endif

  Real<T>* data_;
  Index down_;
  Index across_;
};

/// lasyf's arguments in working order, and its scratch.
template <Scalar T>
struct Panel {
  template <class Worker>
  Panel(Worker& worker, PanelPlace place, const PanelOperands<T>& given)
      : form(place.form),
        done(place.done),
        rows(static_cast<int>(given.a.rows)),
        width(static_cast<int>(place.width)),
        reach(static_cast<int>(given.pivots.rows)),
        room(static_cast<int>(given.l.cols)),
        a(given.a, form.is_backward(), form.is_backward()),
        l(given.l, form.is_backward()),
        w(given.w, form.is_backward()),
        original(given.original, false),
        kept(scratch<T>(worker, rows, lasyf_kept_columns), false),
        positions(scratch<int>(worker, rows, 1).data),
        pivots(given.pivots.data),
        info(given.info) {}

  Form form;
  Index done;
  int rows;
  int width;
  int reach;  ///< the columns that it may factor
  int room;   ///< the columns of L and W
  Turned<T> a;
  Turned<T> l;
  Turned<T> w;
  Turned<T> original;  ///< the columns within reach, which the factors overwrite in A
  Turned<T> kept;      ///< the columns that were formed last, in a ring
  int* positions;
  Index* pivots;
  Index* info;
};

template <Scalar T, class Crew>
class BunchKaufman {
 public:
  TEGULA_ANYWHERE BunchKaufman(const Panel<T>& panel, Crew& crew) : p_(panel), crew_(crew) {}

  TEGULA_ANYWHERE void run() {
    k_ = settled_ = p_.done > 0 && pivot(0) != 0 ? 1 : 0;
    prepare();
    while (k_ < p_.width) step();
    if (crew_.leads() && k_ < p_.reach) pivot(k_) = 0;
    crew_.meet();
    move_displaced_rows();
  }

 private:
  using N = Number<T>;
  using R = Real<T>;

  /// A column of what is left of A, with all updates.
  struct Column {
    int slot;  ///< in the ring
    N diagonal;
    Candidate largest;  ///< off the diagonal
  };

  struct Entry {
    N value;
    int position;
  };

  TEGULA_ANYWHERE void prepare() {
    crew_.for_each_entry(p_.room, [&](int i, int j) {
      if (j < p_.reach && j <= i) p_.original.set(i, j, p_.a.get(i, j));
      if (j < k_ || j >= p_.width) set_factors(i, j, zero<N>(), zero<N>());
      // The update could let NaN through from an imaginary part that does not count.
      if (is_complex<T> && p_.form.is_hermitian && j == (i < p_.reach ? i : 0))
        p_.a.set(i, i, p_.form.on_diagonal(p_.a.get(i, i)));
    });
    crew_.for_each_row([&](int i) { p_.positions[i] = i; });
    crew_.meet();
  }

  TEGULA_ANYWHERE void step() {
    constexpr auto alpha = static_cast<R>(growth_balance);
    const int row = crew_.row_at(k_);
    const Column own = form_column(row);
    const R diagonal = abs1(own.diagonal);
    const auto largest = static_cast<R>(own.largest.size);  // negative in the last column
    if (std::isnan(diagonal) || (diagonal == 0 && largest <= 0)) {
      if (crew_.leads() && *p_.info == 0) *p_.info = number_of(k_);
      return eliminate_one(own, row, k_, true);
    }
    if (diagonal > 0 && diagonal >= alpha * largest) return eliminate_one(own, row, k_);

    const int other_row = own.largest.row;
    const auto position = static_cast<int>(p_.form.index(own.largest.rank, p_.rows));
    const Column other = form_column(other_row);
    const R beside = std::fmax(static_cast<R>(other.largest.size), largest);
    if (diagonal > 0 && diagonal >= alpha * largest * (largest / beside)) return eliminate_one(own, row, k_);
    if (abs1(other.diagonal) >= alpha * beside) return eliminate_one(other, other_row, position);
    eliminate_two(own, other, other_row, position);
  }

  TEGULA_ANYWHERE Column form_column(int col) {
    const int slot = formed_++ % lasyf_kept_columns;
    // Nobody has waited for the last step's columns of W, but all have for those in the ring.
    const auto weight = [&](int j) {
      if (j < settled_) return p_.w.get(col, j);
      return p_.form.mirrored(p_.kept.get(col, (newest_ + j - settled_) % lasyf_kept_columns));
    };
    const auto load = [&](int i) { return Entry{entry(i, col), p_.positions[i]}; };
    const auto judge = [&](int i, Entry given, N update) {
      const N x = given.value - update;
      p_.kept.set(i, slot, i == col ? p_.form.on_diagonal(x) : x);
      if (i == col || given.position < k_) return Candidate{};
      const R size = abs1(x);
      return Candidate{std::isnan(size) ? 0 : size, static_cast<int>(p_.form.index(given.position, p_.rows)),
                       i};
    };
    const Candidate largest = crew_.search(k_, weight, load, judge);
    settled_ = k_;
    return {slot, p_.kept.get(col, slot), largest};
  }

  /// The pivot is the diagonal entry of `row`, which comes from `position`.
  TEGULA_ANYWHERE void eliminate_one(Column column, int row, int position, bool is_singular = false) {
    take_pivot(column, 1, row, position, [&](int i, int now) {
      const N x = p_.kept.get(i, column.slot);
      const bool is_eliminated = now > k_ && !is_singular;
      const N multiplier = is_eliminated ? x / column.diagonal : zero<N>();
      set_factors(i, k_, multiplier, is_eliminated ? x : zero<N>());
      if (now >= k_) p_.a.set(now, k_, is_eliminated ? multiplier : x);
    });
  }

  /// The pivot is a block of the current row and `row`.
  TEGULA_ANYWHERE void eliminate_two(Column first, Column second, int row, int position) {
    const N coupling = p_.kept.get(row, first.slot);
    take_pivot(first, 2, row, position, [&](int i, int now) {
      const bool is_below = now > k_ + 1;
      const N x = p_.kept.get(i, first.slot);
      const N y = p_.kept.get(i, second.slot);
      N left = x;
      N right = y;
      if (is_below)
        solve_pair(first.diagonal, coupling, p_.form.mirrored(coupling), second.diagonal, left, right);
      set_factors(i, k_, is_below ? left : zero<N>(), is_below ? x : zero<N>());
      set_factors(i, k_ + 1, is_below ? right : zero<N>(), is_below ? y : zero<N>());
      if (now >= k_) p_.a.set(now, k_, left);
      if (now > k_) p_.a.set(now, k_ + 1, right);
    });
  }

  /// Interchanges `row` with the last row of a pivot of this size, and calls eliminate(i, its position).
  template <class Eliminate>
  TEGULA_ANYWHERE void take_pivot(Column first, int size, int row, int position, Eliminate eliminate) {
    const int last = k_ + size - 1;
    const int displaced = crew_.row_at(last);
    crew_.for_each_row([&](int i) {
      int now = i == displaced ? position : p_.positions[i];
      if (i == row) now = last;
      p_.positions[i] = now;
      eliminate(i, now);
    });
    crew_.seat(displaced, position);
    if (crew_.leads()) pivot(k_) = pivot(last) = size == 1 ? number_of(position) : -number_of(position);
    newest_ = first.slot;
    k_ += size;
  }

  /// Each row that is left and not at its first position began within the panel. So its entries are all in
  /// `original`, and none is overwritten before it has moved.
  TEGULA_ANYWHERE void move_displaced_rows() {
    crew_.for_each_entry(k_, [&](int i, int j) {
      const int down = p_.positions[i];
      const int across = p_.positions[j];
      if (i < j || down < k_ || across < k_) return;
      const N x = entry(i, j);
      down >= across ? p_.a.set(down, across, x) : p_.a.set(across, down, p_.form.mirrored(x));
    });
    crew_.for_each_entry(k_, [&](int i, int j) {
      if (i >= k_) return;
      if (const int now = p_.positions[i]; now >= k_) {
        p_.l.set(now, j, p_.l.get(i, j));
        p_.w.set(now, j, p_.w.get(i, j));
      }
      set_factors(i, j, zero<N>(), zero<N>());  // the update must spare a column beyond the width
    });
  }

  /// Of A as the panel found it, from either triangle.
  TEGULA_ANYWHERE N entry(int i, int j) const {
    const int row = i < j ? j : i;
    const int col = i < j ? i : j;
    const N x = col < p_.reach ? p_.original.get(row, col) : p_.a.get(row, col);
    if (i == j) return p_.form.on_diagonal(x);
    return i < j ? p_.form.mirrored(x) : x;
  }

  TEGULA_ANYWHERE void set_factors(int i, int j, N multiplier, N eliminated) const {
    p_.l.set(i, j, multiplier);
    crew_.remember(i, j, multiplier);
    p_.w.set(i, j, p_.form.mirrored(eliminated));
  }

  TEGULA_ANYWHERE Index& pivot(int position) const { return p_.pivots[p_.form.index(position, p_.reach)]; }

  /// As LAPACK counts the rows of the whole matrix.
  TEGULA_ANYWHERE Index number_of(int position) const {
    return p_.form.is_backward() ? p_.rows - position : p_.done + position + 1;
  }

  const Panel<T>& p_;
  Crew& crew_;
  int k_ = 0;        ///< the next position to get a pivot
  int settled_ = 0;  ///< the columns of W that all can see
  int newest_ = 0;   ///< the slot of the first column after those
  int formed_ = 0;
};

}  // namespace tegula::kernels::indefinite
