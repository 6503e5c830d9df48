// The Hermitian eigensolvers on stacks.
#include "src/drivers/stacks/drive.hpp"

namespace tegula {
namespace {

/// `b` and `z` may be null.
void check(const StackCall& call, const EigenOptions& options, const AnyStack& a, const AnyStack* b,
           AnyStack& w, AnyStack* z) {
  call.require_at_most("stages", options.stages, Stages::two);
  if (std::holds_alternative<ValueRange>(options.subset))
    call.refuse("subset",
                "is an interval, but a stack takes only numbers of eigenvalues, so that all its members give "
                "as many");
  const auto* const indices = std::get_if<IndexRange>(&options.subset);
  call.for_each_member([&](Index k) {
    const Index n = StackCall::require_square(a, k);
    const auto [begin, end] = indices != nullptr ? *indices : IndexRange{0, n};
    if (begin < 0 || begin > end || end > n)
      call.refuse("subset", "runs from ", begin, " to before ", end,
                  ", but the eigenvalues run from 0 to before ", n, matrix::in_member(k));
    if (b != nullptr) StackCall::require_size(*b, k, n, n);
    StackCall::require_vector(w, k, end - begin);
    if (z == nullptr) return;
    const Index columns = StackCall::require_rows(*z, k, n);
    if (columns < end - begin) z->refuse(k, text("has ", columns, " columns, but needs ", end - begin));
    z->keep(n, end - begin);
  });
}

template <Scalar T>
StackStatus solve(Pencil pencil, Uplo uplo, const StackView<const T>& a, const StackView<T>* b,
                  const StackView<Real<T>>& w, const StackView<T>* z, const EigenOptions& options) {
  const auto singly = [&](Index k) -> Status {
    const std::span<Real<T>> values = vector_at(w, k);
    if (b == nullptr)
      return z != nullptr ? heevd(uplo, a[k], values, (*z)[k], options) : heevd(uplo, a[k], values, options);
    return z != nullptr ? hegvd(pencil, uplo, a[k], (*b)[k], values, (*z)[k], options)
                        : hegvd(pencil, uplo, a[k], (*b)[k], values, options);
  };
  return drive_stack<T>(b != nullptr ? "hegvd" : "heevd", [&](StackCall& call) {
    call.require_at_most("pencil", pencil, Pencil::bax, Pencil::ax_bx);
    call.require_at_most("uplo", uplo, Uplo::upper);
    const AnyStack& matrices = call.take("a", a);
    const AnyStack* const metrics = b != nullptr ? &call.take("b", *b) : nullptr;
    AnyStack& values = call.take("w", w);
    AnyStack* const vectors = z != nullptr ? &call.take("z", *z) : nullptr;
    check(call, options, matrices, metrics, values, vectors);
    const auto* const indices = std::get_if<IndexRange>(&options.subset);
    const StackCall::Request request{
        .routine = b != nullptr ? Routine::hegvd : Routine::heevd,
        .uplo = uplo,
        .pencil = static_cast<int>(pencil),
        .first_value = indices != nullptr ? static_cast<int>(indices->begin) : 0};
    return call.run({request, Outcome::b_not_positive_definite, singly, vectors});
  });
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
StackStatus heevd(Uplo uplo, const InputStack<T>& a, const StackView<Real<T>>& w, const StackView<T>& z,
                  const EigenOptions& options) {
  return solve<T>(Pencil::ax_bx, uplo, a, nullptr, w, &z, options);
}

template <Scalar T>
StackStatus heevd(Uplo uplo, const StackView<const T>& a, const StackView<Real<T>>& w,
                  const EigenOptions& options) {
  return solve<T>(Pencil::ax_bx, uplo, a, nullptr, w, nullptr, options);
}

template <Scalar T>
StackStatus hegvd(Pencil pencil, Uplo uplo, const InputStack<T>& a, const StackView<T>& b,
                  const StackView<Real<T>>& w, const StackView<T>& z, const EigenOptions& options) {
  return solve<T>(pencil, uplo, a, &b, w, &z, options);
}

template <Scalar T>
StackStatus hegvd(Pencil pencil, Uplo uplo, const InputStack<T>& a, const StackView<T>& b,
                  const StackView<Real<T>>& w, const EigenOptions& options) {
  return solve<T>(pencil, uplo, a, &b, w, nullptr, options);
}

#define INSTANTIATE(T)                                                                                   \
  template StackStatus heevd(Uplo, const InputStack<T>&, const StackView<Real<T>>&, const StackView<T>&, \
                             const EigenOptions&);                                                       \
  template StackStatus heevd(Uplo, const StackView<const T>&, const StackView<Real<T>>&,                 \
                             const EigenOptions&);                                                       \
  template StackStatus hegvd(Pencil, Uplo, const InputStack<T>&, const StackView<T>&,                    \
                             const StackView<Real<T>>&, const StackView<T>&, const EigenOptions&);       \
  template StackStatus hegvd(Pencil, Uplo, const InputStack<T>&, const StackView<T>&,                    \
                             const StackView<Real<T>>&, const EigenOptions&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
