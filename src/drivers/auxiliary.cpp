#include "tegula/auxiliary.hpp"

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

/// Copies between views of one layout, to or from a GPU, as one transfer: tasks would need a second copy.
bool transfer(matrix::Attachment& from, matrix::Attachment& to) {
  const runtime::Array& source = from.storage().array();
  const runtime::Array& target = to.storage().array();
  const std::optional<int> device = target.device ? target.device : source.device;
  if (!device || source.is_spread() || target.is_spread()) return false;
  from.await_caller();
  to.await_caller();
  runtime::cuda::copy_now(*device, source.bytes(), target.bytes());
  return true;
}

template <Scalar T>
Pending<Real<T>> norm_of(Call& call, Norm kind, Mask mask, Block<T> a) {
  call.require_legal("kind", kind);
  const Block<T> measured = kind == Norm::infinity ? transposed(a) : a;
  const runtime::Extent size{measured.rows() > 0 ? measured.cols() : 0, 1};
  call.must_wait();
  Graph& graph = call.begin(a);
  const auto totals = algorithms::host_array<double>(size, call.work_tiling<double>(size));
  algorithms::measure_for_norm(graph, kind, mask, a, totals.in(graph).block);
  const std::shared_ptr<runtime::Batch> batch = call.end();
  const auto read = [=] {
    drivers::await(*batch);
    return static_cast<Real<T>>(algorithms::norm_from_totals(kind, totals.entries()));
  };
  return {read, [batch] { return batch->is_done(); }};
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
void copy(In<T> a, Out<T> b, Part part) {
  drive<T>("copy", [&](Call& call) {
    call.require_legal("part", part);
    const Block<T> from = call.input("a", a);
    const Block<T> to = call.output("b", b);
    call.require_size("b", to, from.rows(), from.cols());
    const bool same_bytes = part == Part::all && from.orientation() == to.orientation();
    if (on_views && same_bytes && call.queued() == nullptr && transfer(call.operand(0), call.operand(1)))
      return;
    algorithms::copy(call.begin(to), {part}, from, to);
    call.end();
  });
}

template <Scalar T>

void fill(Value<T> off_diagonal, Value<T> diagonal, Out<T> a, Part part) {
  drive<T>("fill", [&](Call& call) {
    call.require_legal("part", part);
    const Block<T> target = call.output("a", a);
    algorithms::fill(call.begin(target), {part}, off_diagonal, diagonal, target);
    call.end();
  });
}

template <Scalar T>
Returned<Real<T>> norm(Norm kind, OnlyIn<T> a, Part part) {
  return drive<T>("norm", [&](Call& call) {
    call.require_legal("part", part);
    return norm_of(call, kind, {part}, call.input("a", a));
  });
}

template <Scalar T>
Returned<Real<T>> hermitian_norm(Norm kind, Uplo uplo, OnlyIn<T> a) {
  return drive<T>("hermitian_norm", [&](Call& call) {
    return norm_of(call, kind, algorithms::hermitian, call.require_triangle(uplo, call.input("a", a)));
  });
}

#define INSTANTIATE(T)                                    \
  template void copy(In<T>, Out<T>, Part);                \
  template void fill(T, T, Out<T>, Part);                 \
  template Returned<Real<T>> norm(Norm, OnlyIn<T>, Part); \
  template Returned<Real<T>> hermitian_norm(Norm, Uplo, OnlyIn<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
