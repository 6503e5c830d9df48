// Ways of taking operands that several routines share.
#pragma once

#include <algorithm>

#include "src/drivers/call.hpp"

namespace tegula::drivers {

/// A as a view that may write, if `result` is A or its first columns.
template <class T>
std::optional<MatrixView<T>> around(const MatrixView<T>& result, const MatrixView<const T>& a) {
  if (result.rows() != a.rows() || result.cols() < 0 || result.cols() > a.cols()) return {};
  if (result.layout() == Layout::block_cyclic) {
    const bool is_same = std::ranges::equal(result.parts(), a.parts()) && result.ld() == a.ld() &&
                         result.block_width() == a.block_width();
    if (!is_same) return {};
    return MatrixView<T>::block_cyclic(result.parts(), a.rows(), a.cols(), a.block_width(), a.ld());
  }
  const auto step_down = [](const auto& view) { return view.layout() == Layout::row_major ? view.ld() : 1; };
  const bool steps_alike = result.cols() == 1 ? a.rows() == 1 || step_down(result) == step_down(a)
                                              : result.ld() == a.ld() && result.layout() == a.layout();
  if (result.data() != a.data() || !steps_alike) return {};
  return MatrixView<T>(result.data(), a.rows(), a.cols(), a.ld(), a.layout());
}

/// Takes A as an input and `result` as an output. If `result` is A, or A's first columns, they are one
/// operand.
template <class T>
std::pair<Block<T>, Block<T>> take_both(Call& call, MatrixView<const T> a, const char* name,
                                        MatrixView<T> result) {
  const std::optional<MatrixView<T>> whole = around(result, a);
  if (!whole) return {call.input("a", a), call.output(name, result)};
  const std::optional<Stream> stream = a.stream() ? a.stream() : result.stream();
  const Block<T> both = call.output("a", stream ? whole->after(*stream) : *whole);
  return {both, both(both.all_rows(), {0, result.cols()})};
}

template <class T>
std::pair<Block<T>, Block<T>> take_both(Call& call, const TileMatrix<T>& a, const char* name,
                                        TileMatrix<T>& result) {
  if (&a != &result) return {call.input("a", a), call.output(name, result)};
  const Block<T> both = call.output("a", result);
  return {both, both};
}

/// op(Q) C or C op(Q), as Q or Qᴴ times a turned C.
template <Scalar T>
struct LeftProduct {
  Block<T> c;
  bool is_adjoint;
};

/// Checks C's size against a Q of this order.
template <Scalar T>
LeftProduct<T> as_left_product(const Call& call, Side side, Op op, Index order, Block<T> c) {
  const bool is_left = side == Side::left;
  call.require_size("c", c, is_left ? order : c.rows(), is_left ? c.cols() : order);
  // C op(Q) = (op(Q)ᴴ Cᴴ)ᴴ, and Qᵀ C is the conjugate of Qᴴ times the conjugate of C.
  return {(is_left ? c : adjoint(c)).turned({.conjugated = op == Op::transpose}),
          (op != Op::none) == is_left};
}

}  // namespace tegula::drivers
