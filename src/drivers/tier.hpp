// The operands of a public routine. Each routine is written once with these types, and its file is compiled
// twice: for views, and with TEGULA_ON_TILES for tile matrices. So the public headers can declare two plain
// overloads, which keep const apart and link between compilers, and nothing has to forward to a common body.
#pragma once

#include <span>

#include "src/drivers/call.hpp"
#include "src/runtime/base/host_is_full.hpp"

namespace tegula {

using drivers::Call;
using runtime::Graph;
using runtime::TileShape;

#ifdef TEGULA_ON_TILES
constexpr bool on_views = false;
template <class T>
using Out = TileMatrix<T>&;
template <class T>
using In = const TileMatrix<T>&;
template <class T>
using OnlyIn = In<T>;
template <class T>
using OutVector = Out<T>;
template <class T>
using InVector = In<T>;
template <class T>
using OutReals = Out<Real<T>>;
template <class R>
using Returned = Pending<R>;
#else
constexpr bool on_views = true;
template <class T>
using Out = MatrixView<T>;
template <class T>
using In = Input<T>;
/// An input that gives the routine its T, since no matrix is written.
template <class T>
using OnlyIn = MatrixView<const T>;
template <class T>
using OutVector = std::span<Value<T>>;
template <class T>
using InVector = std::span<const Value<T>>;
template <class T>
using OutReals = std::span<Real<T>>;
template <class R>
using Returned = R;
#endif

/// The frame of a public routine. `body(call)` is its driver; a Pending from that is awaited on views.
template <Scalar T, class Body>
auto drive(const char* routine, Body body) try {
  const auto run = [&] {
    Call call(by_precision<T>('s', 'd', 'c', 'z'), routine);
    return body(call);
  };
  if constexpr (!on_views) {
    runtime::StreamScope::forget_last_call();
    return run();
  } else if constexpr (requires { run().get(); }) {
    return drivers::reported(routine, [&] { return run().get(); });
  } else {
    return drivers::reported(routine, run);
  }
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace tegula
