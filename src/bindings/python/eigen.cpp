// The eigensolvers and the reductions, for Python.
#include "src/bindings/python/arguments.hpp"
#include "src/bindings/python/routines.hpp"

namespace tegula::python {
namespace {

using namespace nb::literals;

using Indices = std::optional<std::pair<Index, Index>>;
using Values = std::optional<std::pair<double, double>>;

EigenOptions eigen_options(const Indices& indices, const Values& values, Word stages) {
  if (indices && values) refuse("value_range", "excludes 'index_range'");
  EigenOptions options{.stages = to_stages(stages)};
  if (indices) options.subset = IndexRange{indices->first, indices->second};
  if (values) options.subset = ValueRange{values->first, values->second};
  return options;
}

/// Runs `routine`, which takes Z, if there is one, and the options. Returns the number of eigenvalues.
template <class Routine>
Index solve(const Array& a, const Array& z, const EigenOptions& options, const Routine& routine) {
  const EigenStatus status =
      run(a, [&]<class T>() { return z ? routine(T(), z.matrix<T>(), options) : routine(T(), options); });
  check(status);
  return status.count();
}

/// Defines hegvd or hegvd_factored, which `routine` calls.
template <class Routine>
void define_generalized(nb::module_& m, const char* name, bool overwrites_b, Routine routine,
                        const char* doc) {
  m.def(
      name,
      [=](Word pencil, Word uplo, Object a_in, Object b_in, Object w_in, Object z_in, Indices index_range,
          Values value_range, Word stages) {
        const Array a = input("a", a_in);
        const Array b("b", b_in, overwrites_b);
        const Array w = output("w", w_in);
        const Array z = output("z", z_in);
        return solve(a, z, eigen_options(index_range, value_range, stages),
                     [&]<class T>(T, const auto&... rest) {
                       return routine(to_pencil(pencil), to_uplo(uplo), a.matrix<T>(), b.matrix<T>(),
                                      w.vector<Real<T>>(), rest...);
                     });
      },
      "pencil"_a, "uplo"_a, "a"_a, "b"_a, "w"_a, "z"_a = nb::none(), nb::kw_only(),
      "index_range"_a = nb::none(), "value_range"_a = nb::none(), "stages"_a = "automatic", doc);
}

void define_eigensolvers(nb::module_& m) {
  m.def(
      "heevd",
      [](Word uplo, Object a_in, Object w_in, Object z_in, Indices index_range, Values value_range,
         Word stages) {
        const Array a = input("a", a_in);
        const Array w = output("w", w_in);
        const Array z = output("z", z_in);
        return solve(a, z, eigen_options(index_range, value_range, stages),
                     [&]<class T>(T, const auto&... rest) {
                       return heevd(to_uplo(uplo), a.matrix<T>(), w.vector<Real<T>>(), rest...);
                     });
      },
      "uplo"_a, "a"_a, "w"_a, "z"_a = nb::none(), nb::kw_only(), "index_range"_a = nb::none(),
      "value_range"_a = nb::none(), "stages"_a = "automatic",
      "Put eigenvalues into w and their vectors into z; return their number.");
  define_generalized(
      m, "hegvd", true, [](const auto&... all) { return hegvd(all...); },
      "Do as heevd for a pencil, and overwrite B with its Cholesky factor.");
  define_generalized(
      m, "hegvd_factored", false, [](const auto&... all) { return hegvd_factored(all...); },
      "Do as hegvd, given B's Cholesky factor.");
  m.def(
      "hegst",
      [](Word pencil, Word uplo, Object a_in, Object b_in) {
        const Array a = output("a", a_in);
        const Array b = input("b", b_in);
        run(a, [&]<class T>() { hegst<T>(to_pencil(pencil), to_uplo(uplo), a.matrix<T>(), b.matrix<T>()); });
      },
      "pencil"_a, "uplo"_a, "a"_a, "b"_a, "Overwrite A with the pencil's standard form, given B's factor.");
}

void define_reductions(nb::module_& m) {
  m.def(
      "hetrd",
      [](Word uplo, Object a_in, Object d_in, Object e_in, Object tau_in) {
        const Array a = output("a", a_in);
        const Array d = output("d", d_in);
        const Array e = output("e", e_in);
        const Array tau = output("tau", tau_in);
        check(run(a, [&]<class T>() {
          return hetrd<T>(to_uplo(uplo), a.matrix<T>(), d.vector<Real<T>>(), e.vector<Real<T>>(),
                          tau.vector<T>());
        }));
      },
      "uplo"_a, "a"_a, "d"_a, "e"_a, "tau"_a, "Reduce A to tridiagonal form, and leave Q in a and tau.");
  m.def(
      "unmtr",
      [](Word side, Word uplo, Word op, Object a_in, Object tau_in, Object c_in) {
        const Array a = input("a", a_in);
        const Array tau = input("tau", tau_in);
        const Array c = output("c", c_in);
        run(a, [&]<class T>() {
          unmtr<T>(to_side(side), to_uplo(uplo), to_op(op), a.matrix<T>(), tau.vector<T>(), c.matrix<T>());
        });
      },
      "side"_a, "uplo"_a, "op"_a, "a"_a, "tau"_a, "c"_a, "Multiply C by the Q of hetrd.");
  m.def(
      "ungtr",
      [](Word uplo, Object a_in, Object tau_in) {
        const Array a = output("a", a_in);
        const Array tau = input("tau", tau_in);
        run(a, [&]<class T>() { ungtr<T>(to_uplo(uplo), a.matrix<T>(), tau.vector<T>()); });
      },
      "uplo"_a, "a"_a, "tau"_a, "Overwrite the output of hetrd with Q.");
  m.def(
      "hetrd_2stage",
      [](Word uplo, Object a_in, Object d_in, Object e_in, Object q_in, Object tau_in) {
        const Array a = input("a", a_in);
        const Array d = output("d", d_in);
        const Array e = output("e", e_in);
        const Array q = output("q", q_in);
        const Array tau = output("tau", tau_in);
        if (q && !tau) refuse("tau", "must be given with 'q'");
        if (tau && !q) refuse("q", "must be given with 'tau'");
        check(run(a, [&]<class T>() {
          return q ? hetrd_2stage<T>(to_uplo(uplo), a.matrix<T>(), d.vector<Real<T>>(), e.vector<Real<T>>(),
                                     q.matrix<T>(), tau.vector<T>())
                   : hetrd_2stage<T>(to_uplo(uplo), a.matrix<T>(), d.vector<Real<T>>(), e.vector<Real<T>>());
        }));
      },
      "uplo"_a, "a"_a, "d"_a, "e"_a, "q"_a = nb::none(), "tau"_a = nb::none(),
      "Reduce A to tridiagonal form through a band; put Q into q and tau.");
  m.def(
      "unmtr_2stage",
      [](Word side, Word op, Object q_in, Object tau_in, Object c_in) {
        const Array q = input("q", q_in);
        const Array tau = input("tau", tau_in);
        const Array c = output("c", c_in);
        run(q, [&]<class T>() {
          unmtr_2stage<T>(to_side(side), to_op(op), q.matrix<T>(), tau.vector<T>(), c.matrix<T>());
        });
      },
      "side"_a, "op"_a, "q"_a, "tau"_a, "c"_a, "Multiply C by the Q of hetrd_2stage.");
}

}  // namespace

void define_eigen(nb::module_& m) {
  define_eigensolvers(m);
  define_reductions(m);
}

}  // namespace tegula::python
