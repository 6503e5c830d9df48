// How the algorithms on stacks are written. Each reads as if for one matrix. But every member has its work
// arrays at the same places in an arena of its own, so a product is one batched gemm, and any other step is
// one launch for all members.
//
// A step is a lambda that gets a crew: the threads that work together on one member, or on one piece of it.
// On a core a crew is one thread, and on a GPU anything from one thread to a cluster of thread blocks. A crew
// has, beside what a Post has:
//   rank, size        a thread's number, and how many there are
//   sync()            waits for all of them
//   reduce(x, join)   joins one value from each, gives all the same result, and also syncs
//   for_rows(b, e, f) calls f(i) for the thread's own rows. They are the same in every call.
//   for_columns(n, f) splits into groups, which have the same members, and calls f(group, j) in one of them
//   transfer(m, n, value_of, store)  calls store(i, j, value_of(i, j)) for m × n entries, each in some thread
// kernels/cpu/stacks/ and kernels/cuda/stacks/ have the two kinds of crew and of worker. A worker W adds
// for_each_crew(staffing, step) and multiply() to a Lockstep.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/core/number.hpp"
#include "kernels/core/steps.hpp"
#include "kernels/stacks/job.hpp"

/// Marks a step, and the functions that steps call.
#ifdef __CUDACC__
#define TEGULA_STEP __device__
#else
#define TEGULA_STEP
#endif

namespace tegula::kernels::stacks {

/// A column-major matrix in an arena. Outside the steps it is the first member's.
template <class N>
struct Plain {
  N* data = nullptr;
  int rows = 0;
  int cols = 0;
  int ld = 1;

  constexpr N& operator()(int i, int j) const { return data[i + j * ld]; }
  constexpr N* column(int j) const { return data + j * ld; }
  constexpr Plain block(int i, int j, int height, int width) const {
    return {data + i + j * ld, height, width, ld};
  }
  /// All that lies below and right of an entry, with that.
  constexpr Plain from(int i, int j) const { return block(i, j, rows - i, cols - j); }
  constexpr Plain columns(int j, int width) const { return block(0, j, rows, width); }
  constexpr Plain top(int height) const { return block(0, 0, height, cols); }
};

/// Such a matrix or its adjoint.
template <class N>
struct Factor {
  constexpr Factor(Plain<N> a, bool turns = false) : stored(a), is_adjoint(turns) {}  // NOLINT(*-explicit-*)

  constexpr int rows() const { return is_adjoint ? stored.cols : stored.rows; }
  constexpr int cols() const { return is_adjoint ? stored.rows : stored.cols; }
  constexpr Factor block(int i, int j, int height, int width) const {
    return {is_adjoint ? stored.block(j, i, width, height) : stored.block(i, j, height, width), is_adjoint};
  }
  TEGULA_STEP N operator()(int i, int j) const {
    return conjugate_if(is_adjoint, is_adjoint ? stored(j, i) : stored(i, j));
  }

  Plain<N> stored;
  bool is_adjoint;
};

template <class N>
Factor<N> adjoint(Plain<N> a) {
  return {a, true};
}

/// A parameter that takes a Plain too.
template <class N>
using AnyFactor = std::type_identity_t<Factor<N>>;

/// The most threads of a crew in one block of a GPU. A step has the registers that this leaves each, unless
/// it names another number as in for_each_crew<256>.
inline constexpr int most_threads = 512;

/// What a step asks for.
struct Staffing {
  int threads = 1;  ///< the most that a crew can use
  int pieces = 1;   ///< of each member
  Index room = 0;   ///< bytes of fast memory for each crew
  /// The step is bound by memory. Its crews share the whole GPU, and so may span several thread blocks.
  bool fills_gpu = false;
};

/// The room that an array takes.
template <class Item>
constexpr Index room_for(int rows, int cols = 1) {
  return round_up(Index{rows | 1} * cols * Index{sizeof(Item)}, 16);
}

/// What a crew works on.
struct Post {
  Index member;
  int piece;
  Shift shift;  ///< from the first member's arena to its own
  Index* info;  ///< its member's
  std::byte* room;
  Index room_left;

  template <class Item>
  TEGULA_STEP Item* operator()(Item* first) const {
    shift(first);
    return first;
  }
  template <class N>
  TEGULA_STEP Plain<N> operator()(Plain<N> first) const {
    shift(first.data);
    return first;
  }
  template <class N>
  TEGULA_STEP Factor<N> operator()(Factor<N> first) const {
    shift(first.stored.data);
    return first;
  }

  /// An array in the room. Its odd leading dimension spreads each row over the banks of shared memory.
  template <class Item>
  TEGULA_STEP Plain<Item> take(int rows, int cols = 1) {
    const Plain<Item> taken{reinterpret_cast<Item*>(room), rows, cols, rows | 1};
    room += room_for<Item>(rows, cols);
    room_left -= room_for<Item>(rows, cols);
    return taken;
  }

  /// Sets the member's `info`, unless it is set. One thread calls it.
  TEGULA_STEP void report(Index value) const {
    if (*info == 0) *info = value;
  }
};

/// The members' arenas. A rehearsal runs no step, and only finds out how large they must be.
class Lockstep {
 public:
  struct Arenas {
    std::byte* first = nullptr;  ///< null for a rehearsal
    Index stride = 0;
    Index count = 0;
    Index* info = nullptr;
  };

  Lockstep(Arenas arenas, bool is_gpu, Index most_room)
      : arenas_(arenas), is_gpu_(is_gpu), most_room_(most_room) {}

  Index count() const { return arenas_.count; }
  bool is_gpu() const { return is_gpu_; }

  /// So much room if a crew can have it, and else none. A core's caches serve as well.
  Index room_if_any(Index bytes) const { return is_gpu_ && bytes <= most_room_ ? bytes : 0; }

  /// Long columns are aligned for a GPU's loads.
  template <class Item>
  Plain<Item> array(int rows, int cols = 1) {
    const auto ld =
        static_cast<int>(rows < 32 || cols == 1 ? std::max(rows, 1) : round_up(rows, is_gpu_ ? 32 : 8));
    return {static_cast<Item*>(allocate(Index{ld} * cols * Index{sizeof(Item)})), rows, cols, ld};
  }

  void* allocate(Index bytes) {
    const Index begin = round_up(used_, alignment(bytes));
    used_ = begin + bytes;
    peak_ = std::max(peak_, used_);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a rehearsal has no memory to point into
    return reinterpret_cast<void*>(reinterpret_cast<std::intptr_t>(arenas_.first) + scratch_offset() + begin);
  }

  /// A work array, to be read as the caller's are.
  template <class N>
  Operand operand_of(Plain<N> a) const {
    return {.base = reinterpret_cast<std::intptr_t>(a.data),
            .first = {0, a.rows, a.cols, a.ld},
            .stride = arenas_.stride,
            .rows = a.rows,
            .cols = a.cols};
  }

  /// The stride that the arenas need so far.
  Index peak() const { return round_up(peak_, alignment(peak_)); }

  /// The arrays that are made while it lives end with it.
  class Scope {
   public:
    explicit Scope(Lockstep& worker) : worker_(worker), used_(worker.used_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { worker_.used_ = used_; }

   private:
    Lockstep& worker_;
    Index used_;
  };

 protected:
  const Arenas& arenas() const { return arenas_; }

 private:
  static constexpr Index alignment(Index bytes) { return bytes < 1024 ? 16 : scratch_alignment; }
  /// Keeps a rehearsal's addresses from being null.
  Index scratch_offset() const { return arenas_.first == nullptr ? scratch_alignment : 0; }

  Arenas arenas_;
  bool is_gpu_;
  Index most_room_;
  Index used_ = 0;
  Index peak_ = 0;
};

template <class W>
using CrewOf = typename W::Crew;

/// The most columns that a step factors or solves with. Products do the rest.
inline constexpr int leaf = 32;

/// The room in which the threads of a GPU pass on a leaf's rows or columns.
template <class N>
inline constexpr Index line_room = room_for<N>(2 * leaf);

/// Where a recursion cuts so many columns.
constexpr int half_of(int columns, int unit = leaf) {
  return static_cast<int>(round_up((columns + 1) / 2, unit));
}

/// C = alpha A B + beta C.
template <class N, class W>
void gemm(W& w, RealOf<N> alpha, AnyFactor<N> a, AnyFactor<N> b, RealOf<N> beta, Plain<N> c) {
  if (c.rows > 0 && c.cols > 0) w.multiply(alpha, a, b, beta, c);
}

/// A -= L Rᴴ on and below the diagonal, and in squares along it. A may be tall.
template <class N, class W>
void update_lower(W& w, Plain<N> l, Plain<N> r, Plain<N> a) {
  const int width = std::max(w.is_gpu() ? 128 : 64, half_of(a.cols / 3, 128));
  for (int j = 0; j < a.cols; j += width) {
    const int cols = std::min(width, a.cols - j);
    gemm(w, -1, l.from(j, 0), adjoint(r.from(j, 0).top(cols)), 1, a.block(j, j, a.rows - j, cols));
  }
}

/// The Scalar that a number is outside the steps.
template <class N>
using ScalarOf = std::conditional_t<std::floating_point<N>, N, std::complex<RealOf<N>>>;

template <class N>
Tile<ScalarOf<N>> tile_of(Factor<N> a) {
  const Tile<ScalarOf<N>> stored{reinterpret_cast<ScalarOf<N>*>(a.stored.data), a.stored.rows, a.stored.cols,
                                 a.stored.ld};
  return a.is_adjoint ? tegula::adjoint(stored) : stored;
}

}  // namespace tegula::kernels::stacks
