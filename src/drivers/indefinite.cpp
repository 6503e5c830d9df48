#include "tegula/indefinite.hpp"

#include "kernels/indefinite/unpack.hpp"
#include "src/algorithms/indefinite.hpp"
#include "src/drivers/block_diagonal.hpp"
#include "src/drivers/iterative/condition.hpp"
#include "src/drivers/pivots.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

using algorithms::Form;
using algorithms::Interchanges;

/// What a routine's name says.
struct Routine {
  const char* name;

  bool is_hermitian() const { return name[0] == 'h'; }
};

Form form_of(const Call& call, Routine routine, Uplo uplo) {
  call.require_legal("uplo", uplo);
  return {uplo, routine.is_hermitian()};
}

/// Refuses pivots that sytrf cannot have made, if the host can look at them. It follows Call::begin, when the
/// caller's stream is done with them. The task that unpacks them makes any others harmless.
void require_legal(Call& call, Form form, Block<Index> pivots) {
  const std::vector<Index> values = drivers::pivots_to_check(call, pivots);
  const Index n = std::ssize(values);
  for (Index i = 0; i < n; ++i) {
    if (interchange_of(form, values.data(), n, form.index(i, n)).role != kernels::indefinite::Role::illegal)
      continue;
    call.refuse("pivots", "has ", values[i], " at index ", i,
                ", which no indefinite factorization of this triangle leaves there");
  }
}

/// The operands of a routine that reads the factors.
template <Scalar T>
struct Factors {
  template <class Matrix>
  Factors(Call& call, Routine routine, Uplo uplo, const Matrix& matrix, InVector<Index> given)
      : form(form_of(call, routine, uplo)),
        a(call.require_square("a", call.input("a", matrix))),
        pivots(call.input("pivots", given, a.rows())) {}

  Interchanges checked_pivots(Call& call, Graph& graph) const {
    require_legal(call, form, pivots);
    return algorithms::unpack_pivots(graph, form, pivots, call.info());
  }

  /// Begins the call, and runs a first graph that brings D to the host.
  std::pair<drivers::BlockDiagonal, Graph&> fetch_d(Call& call) const {
    call.must_wait();
    Graph& graph = call.begin(schedule_tiles(call.facts(), {a}, runtime::Graphs::several));
    const Index n = a.rows();
    const auto d = algorithms::host_array<T>({n, 2});
    algorithms::unpack_d(graph, form, a, checked_pivots(call, graph), d.in(graph).block);
    if (n > 0) call.run(graph.split_off());
    const std::span<const T> entries = d.entries();
    return {{form.is_hermitian, entries.first(n), entries.last(n)}, graph};
  }

  Form form;
  Block<T> a;
  Block<Index> pivots;
};

/// Without a B, it only factors.
template <Scalar T>
Returned<Status> factor_and_solve(Routine routine, Uplo uplo, Out<T> a, OutVector<Index> pivots,
                                  std::remove_reference_t<Out<T>>* b) {
  return drive<T>(routine.name, [&](Call& call) {
    const Form form = form_of(call, routine, uplo);
    const Block<T> factors = call.require_square("a", call.output("a", a));
    const Block<Index> p = call.output("pivots", pivots, factors.rows());
    const Block<T> x = b != nullptr ? call.output("b", *b) : factors(factors.all_rows(), {0, 0});
    call.require_size("b", x, factors.rows(), x.cols());
    const runtime::IndefiniteSchedule schedule =
        runtime::schedule_indefinite(call.facts(), factors, x.cols());
    Graph& graph = call.begin(schedule);
    algorithms::sytrf(graph, form, schedule.plan, factors, p, call.info());
    if (x.cols() > 0) {
      // These pivots are legal, so that task has nothing to report.
      const Block<Index> unread = algorithms::host_array<Index>({1, 1}).in(graph).block;
      const Interchanges interchanges = algorithms::unpack_pivots(graph, form, p, unread);
      graph.continue_only_if_zero(call.info().storage());
      algorithms::sytrs(graph, form, factors, interchanges, x);
    }
    return call.end(Outcome::singular);
  });
}

template <Scalar T>
void solve(Routine routine, Uplo uplo, In<T> a, InVector<Index> pivots, Out<T> b) {
  drive<T>(routine.name, [&](Call& call) {
    const Factors<T> factors(call, routine, uplo, a, pivots);
    const Block<T> x = call.output("b", b);
    call.require_size("b", x, factors.a.rows(), x.cols());
    Graph& graph = call.begin(
        schedule_solve(call.facts(), {factors.a, TileShape::swapped_squares}, factors.a, x.cols()));
    algorithms::sytrs(graph, factors.form, factors.a, factors.checked_pivots(call, graph), x);
    call.end();
  });
}

template <Scalar T>
Real<T> estimate(Routine routine, Uplo uplo, OnlyIn<T> a, InVector<Index> pivots, Real<T> a_norm) {
  return drive<T>(routine.name, [&](Call& call) {
    const Factors<T> factors(call, routine, uplo, a, pivots);
    bool is_checked = false;
    return drivers::reciprocal_condition<T>(call, factors.a, a_norm, [&](Graph& graph, Op op, Block<T> x) {
      const Form form = factors.form;
      if (!std::exchange(is_checked, true)) require_legal(call, form, factors.pivots);
      // The adjoint of a symmetric matrix is its conjugate.
      const Block<T> turned = factors.a.turned({.conjugated = op == Op::adjoint && !form.is_hermitian});
      algorithms::sytrs(graph, form, turned,
                        algorithms::unpack_pivots(graph, form, factors.pivots, call.info()), x);
    });
  });
}

template <Scalar T>
Real<T> logdet(Routine routine, Uplo uplo, OnlyIn<T> a, InVector<Index> pivots, OutVector<T> sign) {
  return drive<T>(routine.name, [&](Call& call) {
    const Factors<T> factors(call, routine, uplo, a, pivots);
    const Block<T> destination = call.output("sign", sign, 1);
    const auto [d, graph] = factors.fetch_d(call);
    T value;
    if constexpr (is_complex<T>) {
      value = static_cast<T>(d.sign());
    } else {
      value = static_cast<T>(d.sign().real());
    }
    algorithms::fill(graph, {}, value, value, destination);
    call.end();
    return static_cast<Real<T>>(d.log_determinant());
  });
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
Returned<Status> sytrf(Uplo uplo, Out<T> a, OutVector<Index> pivots) {
  return factor_and_solve<T>({"sytrf"}, uplo, a, pivots, nullptr);
}

template <Scalar T>
Returned<Status> hetrf(Uplo uplo, Out<T> a, OutVector<Index> pivots) {
  return factor_and_solve<T>({"hetrf"}, uplo, a, pivots, nullptr);
}

template <Scalar T>
void sytrs(Uplo uplo, In<T> a, InVector<Index> pivots, Out<T> b) {
  solve<T>({"sytrs"}, uplo, a, pivots, b);
}

template <Scalar T>
void hetrs(Uplo uplo, In<T> a, InVector<Index> pivots, Out<T> b) {
  solve<T>({"hetrs"}, uplo, a, pivots, b);
}

template <Scalar T>
Returned<Status> sysv(Uplo uplo, Out<T> a, OutVector<Index> pivots, Out<T> b) {
  return factor_and_solve<T>({"sysv"}, uplo, a, pivots, &b);
}

template <Scalar T>
Returned<Status> hesv(Uplo uplo, Out<T> a, OutVector<Index> pivots, Out<T> b) {
  return factor_and_solve<T>({"hesv"}, uplo, a, pivots, &b);
}

template <Scalar T>
Real<T> sycon(Uplo uplo, OnlyIn<T> a, InVector<Index> pivots, Real<T> a_norm) {
  return estimate<T>({"sycon"}, uplo, a, pivots, a_norm);
}

template <Scalar T>
Real<T> hecon(Uplo uplo, OnlyIn<T> a, InVector<Index> pivots, Real<T> a_norm) {
  return estimate<T>({"hecon"}, uplo, a, pivots, a_norm);
}

template <Scalar T>
Real<T> sytrf_logdet(Uplo uplo, OnlyIn<T> a, InVector<Index> pivots, OutVector<T> sign) {
  return logdet<T>({"sytrf_logdet"}, uplo, a, pivots, sign);
}

template <Scalar T>
Real<T> hetrf_logdet(Uplo uplo, OnlyIn<T> a, InVector<Index> pivots, OutVector<T> sign) {
  return logdet<T>({"hetrf_logdet"}, uplo, a, pivots, sign);
}

template <Scalar T>
Inertia hetrf_inertia(Uplo uplo, OnlyIn<T> a, InVector<Index> pivots) {
  const Routine routine{"hetrf_inertia"};
  return drive<T>(routine.name, [&](Call& call) {
    const Inertia inertia = Factors<T>(call, routine, uplo, a, pivots).fetch_d(call).first.inertia();
    call.end();
    return inertia;
  });
}

#define INSTANTIATE(T)                                                           \
  template Returned<Status> sytrf(Uplo, Out<T>, OutVector<Index>);               \
  template Returned<Status> hetrf(Uplo, Out<T>, OutVector<Index>);               \
  template void sytrs(Uplo, In<T>, InVector<Index>, Out<T>);                     \
  template void hetrs(Uplo, In<T>, InVector<Index>, Out<T>);                     \
  template Returned<Status> sysv(Uplo, Out<T>, OutVector<Index>, Out<T>);        \
  template Returned<Status> hesv(Uplo, Out<T>, OutVector<Index>, Out<T>);        \
  template Real<T> sycon(Uplo, OnlyIn<T>, InVector<Index>, Real<T>);             \
  template Real<T> hecon(Uplo, OnlyIn<T>, InVector<Index>, Real<T>);             \
  template Real<T> sytrf_logdet(Uplo, OnlyIn<T>, InVector<Index>, OutVector<T>); \
  template Real<T> hetrf_logdet(Uplo, OnlyIn<T>, InVector<Index>, OutVector<T>); \
  template Inertia hetrf_inertia(Uplo, OnlyIn<T>, InVector<Index>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
