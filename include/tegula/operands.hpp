// How to read the routines' declarations. Each routine is one template that serves both tiers, and its
// operands decide which: `M` is MatrixView or TileMatrix, and a caller never spells it.
//
//   in a declaration                 on views                    on tile matrices
//   const M<T>&                      MatrixView<T>               TileMatrix<T>
//   Input<T, M>, const M<const T>&   a view of T or of const T   TileMatrix<T>, which is only read
//   TierVector<T, M>                 std::span<T>                TileMatrix<T> with one column
//   TierResult<R, M>                 R, once the call is done    Pending<R>, once it is submitted
#pragma once

#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

template <template <class> class M>
struct TierTypes {};

template <>
struct TierTypes<MatrixView> {
  template <class T>
  using Input = MatrixView<const T>;
  template <class T>
  using Vector = std::span<T>;
  template <class R>
  using Result = R;
};

template <>
struct TierTypes<TileMatrix> {
  template <class T>
  using Input = const TileMatrix<const T>&;
  template <class T>
  using Vector = const TileMatrix<T>&;
  template <class R>
  using Result = Pending<R>;
};

template <class T, template <class> class M = MatrixView>
using Input = typename TierTypes<M>::template Input<T>;

template <class T, template <class> class M>
using TierVector = typename TierTypes<M>::template Vector<T>;

template <class R, template <class> class M>
using TierResult = typename TierTypes<M>::template Result<R>;

template <template <class> class M>
concept IsTier = requires {
  typename TierResult<Status, M>;
};

}  // namespace tegula
#pragma GCC visibility pop
