// LAPACK's workspaces. Tegula uses none, but asks for and insists on the sizes that LAPACK documents.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "src/bindings/lapack/call.hpp"

namespace tegula::lapack {

struct Sizes {
  Index work = 1;
  Index rwork = 1;
  Index iwork = 1;
};

/// n², but bounded, so that a few such terms add up within 64 bits. No workspace is that large.
inline Index squared(Index n) {
  const Index side = std::clamp<Index>(n, 0, 1 << 29);
  return side * side;
}

template <Scalar T>
class Workspace {
 public:
  Workspace(T* work, In lwork, Out iwork = {}, In liwork = {})
      : Workspace(work, lwork, nullptr, {}, iwork, liwork) {}
  Workspace(T* work, In lwork, Real<T>* rwork, In lrwork, Out iwork, In liwork)
      : work_(work), rwork_(rwork), iwork_(iwork), lwork_(lwork), lrwork_(lrwork), liwork_(liwork) {}

  /// Checks the lengths, of which `lwork` is at `position`, and puts the best in the first entries. True if
  /// the routine is to go on: the lengths suffice, and this is no query. `ample` is for a routine whose
  /// LAPACK original may need more than the least.
  bool suffices(Call& call, Index position, Index n, Sizes least, Index ample = 1) const {
    const auto asks = [](In length) { return length && *length == -1; };
    const bool is_query = asks(lwork_) || asks(lrwork_) || asks(liwork_);
    const auto has = [&](In length, Index size) { return is_query || !length || *length >= demand(size); };
    if (!call.accepts({{position, has(lwork_, least.work)},
                       {position + 2, has(lrwork_, least.rwork)},
                       {position + (lrwork_ ? 4 : 2), has(liwork_, least.iwork)}})) {
      return false;
    }
    // Programs reuse one query's answer for related routines, so ours covers LAPACK's blocked ones too.
    *work_ = rounded_up(std::max({demand(least.work), demand(ample), demand(64 * n)}));
    if (lrwork_) *rwork_ = rounded_up(demand(least.rwork));
    if (liwork_) iwork_.set(demand(least.iwork));
    return !is_query;
  }

  static Real<T> rounded_up(Index size) {
    const auto nearest = static_cast<Real<T>>(size);
    return static_cast<Index>(nearest) >= size ? nearest : std::nextafter(nearest, 2 * nearest);
  }

 private:
  /// A size that would not come back through a float into a 32-bit integer is waived, so n may exceed the
  /// limit of such a LAPACK.
  Index demand(Index size) const {
    const bool is_waived = !lwork_.is_wide() && size > std::numeric_limits<std::int32_t>::max() - 127;
    return is_waived ? 1 : std::max<Index>(1, size);
  }

  T* work_;
  Real<T>* rwork_;
  Out iwork_;
  In lwork_;
  In lrwork_;
  In liwork_;
};

}  // namespace tegula::lapack
