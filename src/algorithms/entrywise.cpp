// One task for each piece of a matrix that a mask does not miss.
#include "src/algorithms/broadcast.hpp"
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {
namespace {

/// Calls visit(mask of the piece, rows, columns), with the matrices cut alike.
template <Scalar T, class Visit>
void for_each_piece(Mask mask, Block<T> a, Block<T> b, Visit visit) {
  for (const Range j : pieces(a.all_cols(), a.across(), b.across())) {
    for (const Range i : pieces(a.all_rows(), a.down(), b.down())) {
      const Mask own = mask.from(i.begin, j.begin);
      if (!own.misses(i.size(), j.size())) visit(own, i, j);
    }
  }
}

}  // namespace

template <Scalar T>
void copy(Graph& graph, Mask mask, Block<T> a, Block<T> b) {
  // Where B cuts A's tiles into many pieces, as a transpose does block columns, only the pieces should
  // travel.
  const Range down{0, std::min(a.rows(), a.down().spacing)};
  const Range across{0, std::min(a.cols(), a.across().spacing)};
  const Block<T> piece =
      a({0, std::min(down.end, b.down().spacing)}, {0, std::min(across.end, b.across().spacing)});
  // A view's tile on the host should cross the buses only once.
  const bool is_on_host =
      graph.rules().is_awaited && !a.storage().is_workspace() && !a.storage().array().device;
  const Index most_pieces = is_on_host ? 1 : tuning::most_pieces_of_a_travelling_tile;
  Broadcast<T> cut_out(graph, piece, down.size() * across.size() > most_pieces * piece.rows() * piece.cols());
  for_each_piece(mask, a, b,
                 [&](Mask own, Range i, Range j) { task::copy(graph, own, cut_out(a(i, j)), b(i, j)); });
}

template <Scalar T>
void copy_unless_set(Graph& graph, Block<Index> info, Block<T> a, Block<T> b) {
  for_each_piece({}, a, b, [&](Mask /*all*/, Range i, Range j) {
    task::copy_unless_set(graph, info, a(i, j), b(i, j));
  });
}

template <Scalar T>
void fill(Graph& graph, Mask mask, Value<T> off_diagonal, Value<T> diagonal, Block<T> a) {
  for_each_piece(mask, a, a, [&](Mask own, Range i, Range j) {
    task::fill(graph, own, off_diagonal, diagonal, a(i, j));
  });
}

template <Scalar T>
void scale(Graph& graph, Mask mask, Value<T> alpha, Block<T> a) {
  if (alpha == T{1}) return;
  if (alpha == T{0}) return fill(graph, mask, 0, 0, a);
  for_each_piece(mask, a, a, [&](Mask own, Range i, Range j) { task::scale(graph, own, alpha, a(i, j)); });
}

template <Scalar T>
void equilibrate(Graph& graph, Mask mask, Block<T> a, Powers columns, std::optional<Powers> rows) {
  for_each_piece(mask, a, a, [&](Mask own, Range i, Range j) {
    task::equilibrate(graph, own, columns(j), rows ? std::optional((*rows)(i)) : rows, a(i, j));
  });
}

template <Scalar T>
void measure_columns(Graph& graph, Measure measure, Mask mask, Block<T> a, Block<double> totals) {
  for_each_piece(mask, a, a, [&](Mask own, Range i, Range j) {
    std::optional<Graph::Placement> with_columns;  // the caller's draw their tasks anyway
    if (a.storage().is_workspace()) with_columns.emplace(graph, a(i, j));
    task::measure_columns(graph, measure, own, a(i, j), totals(j));
  });
}

template <Scalar T>
void check_diagonal(Graph& graph, Block<T> a, Block<Index> info) {
  for (const Range k : a.steps()) task::check_diagonal(graph, a(k, k), k.begin, info);
}

TEGULA_INSTANTIATE(copy)
TEGULA_INSTANTIATE(copy_unless_set)
TEGULA_INSTANTIATE(fill)
TEGULA_INSTANTIATE(scale)
TEGULA_INSTANTIATE(equilibrate)
TEGULA_INSTANTIATE(measure_columns)
TEGULA_INSTANTIATE(check_diagonal)

}  // namespace tegula::algorithms
