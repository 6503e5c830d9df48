#include "src/bindings/python/routines.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>

#include "src/bindings/python/arguments.hpp"

namespace tegula::python {
namespace {

using namespace nb::literals;
using Object = nb::handle;
using Indices = std::optional<std::pair<Index, Index>>;
using Values = std::optional<std::pair<double, double>>;

/// Raises LinAlgError after a failure.
void check(const Status& status) {
  if (status.ok()) return;
  constexpr std::array outcomes{"success",    "not_positive_definite",   "singular",
                                "not_finite", "b_not_positive_definite", "too_many_eigenvalues"};
  const nb::object type = nb::module_::import_("tegula._errors").attr("LinAlgError");
  const char* const outcome = outcomes.at(static_cast<std::size_t>(status.outcome()));
  PyErr_SetObject(type.ptr(), type(status.message(), outcome, status.info()).ptr());
  throw nb::python_error();
}

Index count_of(const EigenStatus& status) {
  check(status);
  return status.count();
}

std::pair<const char*, Index> method_of(const MixedStatus& status) {
  check(status);
  constexpr std::array methods{"refinement", "gmres", "double_precision"};
  return {methods.at(static_cast<std::size_t>(status.method())), status.iterations()};
}

EigenOptions eigen_options(const Indices& indices, const Values& values, Word stages) {
  if (indices && values) refuse("value_range", "excludes 'index_range'");
  EigenOptions options{.stages = to_stages(stages)};
  if (indices) options.subset = IndexRange{indices->first, indices->second};
  if (values) options.subset = ValueRange{values->first, values->second};
  return options;
}

void define_cholesky(nb::module_& m) {
  m.def(
      "potrf",
      [](Word uplo, Object a_in) {
        const Array a = output("a", a_in);
        check(run(a, [&]<class T>() { return potrf<T>(to_uplo(uplo), a.matrix<T>()); }));
      },
      "uplo"_a, "a"_a, "Overwrite a triangle of A with its Cholesky factor.");
  m.def(
      "potrs",
      [](Word uplo, Object a_in, Object b_in) {
        const Array a = input("a", a_in);
        const Array b = output("b", b_in);
        run(a, [&]<class T>() { potrs<T>(to_uplo(uplo), a.matrix<T>(), b.matrix<T>()); });
      },
      "uplo"_a, "a"_a, "b"_a, "Overwrite B with the solution, given the factor from potrf.");
  m.def(
      "posv",
      [](Word uplo, Object a_in, Object b_in) {
        const Array a = output("a", a_in);
        const Array b = output("b", b_in);
        check(run(a, [&]<class T>() { return posv<T>(to_uplo(uplo), a.matrix<T>(), b.matrix<T>()); }));
      },
      "uplo"_a, "a"_a, "b"_a, "Do potrf, then potrs.");
  m.def(
      "potri",
      [](Word uplo, Object a_in) {
        const Array a = output("a", a_in);
        check(run(a, [&]<class T>() { return potri<T>(to_uplo(uplo), a.matrix<T>()); }));
      },
      "uplo"_a, "a"_a, "Overwrite the factor with the same triangle of A's inverse.");
  m.def(
      "pocon",
      [](Word uplo, Object a_in, double a_norm) {
        const Array a = input("a", a_in);
        return run(a, [&]<class T>() -> double { return pocon<T>(to_uplo(uplo), a.matrix<T>(), a_norm); });
      },
      "uplo"_a, "a"_a, "a_norm"_a, "Estimate 1 / cond(A) from the factor and A's 1-norm.");
}

void define_lu(nb::module_& m) {
  m.def(
      "getrf",
      [](Object a_in, Object pivots_in) {
        const Array a = output("a", a_in);
        const Array pivots = output("pivots", pivots_in);
        check(run(a, [&]<class T>() { return getrf<T>(a.matrix<T>(), pivots.vector<Index>()); }));
      },
      "a"_a, "pivots"_a, "Overwrite A with L and U, also if it turns out singular.");
  m.def(
      "getrs",
      [](Word op, Object a_in, Object pivots_in, Object b_in) {
        const Array a = input("a", a_in);
        const Array pivots = input("pivots", pivots_in);
        const Array b = output("b", b_in);
        run(a, [&]<class T>() { getrs<T>(to_op(op), a.matrix<T>(), pivots.vector<Index>(), b.matrix<T>()); });
      },
      "op"_a, "a"_a, "pivots"_a, "b"_a, "Overwrite B with the solution of op(A) X = B, after getrf.");
  m.def(
      "gesv",
      [](Object a_in, Object pivots_in, Object b_in) {
        const Array a = output("a", a_in);
        const Array pivots = output("pivots", pivots_in);
        const Array b = output("b", b_in);
        check(
            run(a, [&]<class T>() { return gesv<T>(a.matrix<T>(), pivots.vector<Index>(), b.matrix<T>()); }));
      },
      "a"_a, "pivots"_a, "b"_a, "Do getrf, then getrs.");
  m.def(
      "getri",
      [](Object a_in, Object pivots_in) {
        const Array a = output("a", a_in);
        const Array pivots = input("pivots", pivots_in);
        check(run(a, [&]<class T>() { return getri<T>(a.matrix<T>(), pivots.vector<Index>()); }));
      },
      "a"_a, "pivots"_a, "Overwrite the factors from getrf with A's inverse.");
  m.def(
      "gecon",
      [](Word kind, Object a_in, double a_norm) {
        const Array a = input("a", a_in);
        return run(a, [&]<class T>() -> double { return gecon<T>(to_norm(kind), a.matrix<T>(), a_norm); });
      },
      "kind"_a, "a"_a, "a_norm"_a, "Estimate 1 / cond(A) from the factors and A's norm.");
}

void define_mixed(nb::module_& m) {
  m.def(
      "gesv_mixed",
      [](Object a_in, Object pivots_in, Object b_in, Object x_in) {
        const Array a = output("a", a_in);
        const Array pivots = output("pivots", pivots_in);
        const Array b = input("b", b_in);
        const Array x = output("x", x_in);
        return method_of(run_double(a, [&]<class T>() {
          return gesv_mixed<T>(a.matrix<T>(), pivots.vector<Index>(), b.matrix<T>(), x.matrix<T>());
        }));
      },
      "a"_a, "pivots"_a, "b"_a, "x"_a, "Solve by LU in single precision; return the method and iterations.");
  m.def(
      "posv_mixed",
      [](Word uplo, Object a_in, Object b_in, Object x_in) {
        const Array a = output("a", a_in);
        const Array b = input("b", b_in);
        const Array x = output("x", x_in);
        return method_of(run_double(a, [&]<class T>() {
          return posv_mixed<T>(to_uplo(uplo), a.matrix<T>(), b.matrix<T>(), x.matrix<T>());
        }));
      },
      "uplo"_a, "a"_a, "b"_a, "x"_a, "Solve by Cholesky in single precision; return the same as gesv_mixed.");
  m.def(
      "lag2s",
      [](Object a_in, Object b_in) {
        const Array a = input("a", a_in);
        const Array b = output("b", b_in);
        check(run_single(b, [&]<class T>() { return lag2s<T>(a.matrix<Double<T>>(), b.matrix<T>()); }));
      },
      "a"_a, "b"_a, "B = A, rounded to single precision.");
  m.def(
      "lag2d",
      [](Object a_in, Object b_in) {
        const Array a = input("a", a_in);
        const Array b = output("b", b_in);
        run_double(b, [&]<class T>() { lag2d<T>(a.matrix<Single<T>>(), b.matrix<T>()); });
      },
      "a"_a, "b"_a, "B = A, in double precision.");
}

void define_eigensolvers(nb::module_& m) {
  m.def(
      "heevd",
      [](Word uplo, Object a_in, Object w_in, Object z_in, Indices index_range, Values value_range,
         Word stages) {
        const Array a = input("a", a_in);
        const Array w = output("w", w_in);
        const Array z = output("z", z_in);
        const EigenOptions options = eigen_options(index_range, value_range, stages);
        return count_of(run(a, [&]<class T>() {
          return z ? heevd<T>(to_uplo(uplo), a.matrix<T>(), w.vector<Real<T>>(), z.matrix<T>(), options)
                   : heevd<T>(to_uplo(uplo), a.matrix<T>(), w.vector<Real<T>>(), options);
        }));
      },
      "uplo"_a, "a"_a, "w"_a, "z"_a = nb::none(), nb::kw_only(), "index_range"_a = nb::none(),
      "value_range"_a = nb::none(), "stages"_a = "automatic",
      "Put eigenvalues into w and their vectors into z; return their number.");
  m.def(
      "hegvd",
      [](Word pencil, Word uplo, Object a_in, Object b_in, Object w_in, Object z_in, Indices index_range,
         Values value_range, Word stages) {
        const Array a = input("a", a_in);
        const Array b = output("b", b_in);
        const Array w = output("w", w_in);
        const Array z = output("z", z_in);
        const EigenOptions options = eigen_options(index_range, value_range, stages);
        return count_of(run(a, [&]<class T>() {
          return z ? hegvd<T>(to_pencil(pencil), to_uplo(uplo), a.matrix<T>(), b.matrix<T>(),
                              w.vector<Real<T>>(), z.matrix<T>(), options)
                   : hegvd<T>(to_pencil(pencil), to_uplo(uplo), a.matrix<T>(), b.matrix<T>(),
                              w.vector<Real<T>>(), options);
        }));
      },
      "pencil"_a, "uplo"_a, "a"_a, "b"_a, "w"_a, "z"_a = nb::none(), nb::kw_only(),
      "index_range"_a = nb::none(), "value_range"_a = nb::none(), "stages"_a = "automatic",
      "Do as heevd for a pencil, and overwrite B with its Cholesky factor.");
  m.def(
      "hegvd_factored",
      [](Word pencil, Word uplo, Object a_in, Object b_in, Object w_in, Object z_in, Indices index_range,
         Values value_range, Word stages) {
        const Array a = input("a", a_in);
        const Array b = input("b", b_in);
        const Array w = output("w", w_in);
        const Array z = output("z", z_in);
        const EigenOptions options = eigen_options(index_range, value_range, stages);
        return count_of(run(a, [&]<class T>() {
          return z ? hegvd_factored<T>(to_pencil(pencil), to_uplo(uplo), a.matrix<T>(), b.matrix<T>(),
                                       w.vector<Real<T>>(), z.matrix<T>(), options)
                   : hegvd_factored<T>(to_pencil(pencil), to_uplo(uplo), a.matrix<T>(), b.matrix<T>(),
                                       w.vector<Real<T>>(), options);
        }));
      },
      "pencil"_a, "uplo"_a, "a"_a, "b"_a, "w"_a, "z"_a = nb::none(), nb::kw_only(),
      "index_range"_a = nb::none(), "value_range"_a = nb::none(), "stages"_a = "automatic",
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

void define_blas(nb::module_& m) {
  m.def(
      "gemm",
      [](Word op_a, Word op_b, Number alpha, Object a_in, Object b_in, Number beta, Object c_in) {
        const Array a = input("a", a_in);
        const Array b = input("b", b_in);
        const Array c = output("c", c_in);
        run(a, [&]<class T>() {
          gemm<T>(to_op(op_a, "op_a"), to_op(op_b, "op_b"), scalar<T>("alpha", alpha), a.matrix<T>(),
                  b.matrix<T>(), scalar<T>("beta", beta), c.matrix<T>());
        });
      },
      "op_a"_a, "op_b"_a, "alpha"_a, "a"_a, "b"_a, "beta"_a, "c"_a, "C = alpha op_a(A) op_b(B) + beta C.");
  m.def(
      "hemm",
      [](Word side, Word uplo, Number alpha, Object a_in, Object b_in, Number beta, Object c_in) {
        const Array a = input("a", a_in);
        const Array b = input("b", b_in);
        const Array c = output("c", c_in);
        run(a, [&]<class T>() {
          hemm<T>(to_side(side), to_uplo(uplo), scalar<T>("alpha", alpha), a.matrix<T>(), b.matrix<T>(),
                  scalar<T>("beta", beta), c.matrix<T>());
        });
      },
      "side"_a, "uplo"_a, "alpha"_a, "a"_a, "b"_a, "beta"_a, "c"_a,
      "C = alpha A B + beta C for a Hermitian A, or with B A.");
  m.def(
      "herk",
      [](Word uplo, Word op, double alpha, Object a_in, double beta, Object c_in) {
        const Array a = input("a", a_in);
        const Array c = output("c", c_in);
        run(a,
            [&]<class T>() { herk<T>(to_uplo(uplo), to_op(op), alpha, a.matrix<T>(), beta, c.matrix<T>()); });
      },
      "uplo"_a, "op"_a, "alpha"_a, "a"_a, "beta"_a, "c"_a, "C = alpha op(A) op(A)^H + beta C.");
  m.def(
      "her2k",
      [](Word uplo, Word op, Number alpha, Object a_in, Object b_in, double beta, Object c_in) {
        const Array a = input("a", a_in);
        const Array b = input("b", b_in);
        const Array c = output("c", c_in);
        run(a, [&]<class T>() {
          her2k<T>(to_uplo(uplo), to_op(op), scalar<T>("alpha", alpha), a.matrix<T>(), b.matrix<T>(), beta,
                   c.matrix<T>());
        });
      },
      "uplo"_a, "op"_a, "alpha"_a, "a"_a, "b"_a, "beta"_a, "c"_a,
      "C = P + P^H + beta C, where P = alpha op(A) op(B)^H.");
  m.def(
      "trsm",
      [](Word side, Word uplo, Word op, Word diag, Number alpha, Object a_in, Object b_in) {
        const Array a = input("a", a_in);
        const Array b = output("b", b_in);
        run(a, [&]<class T>() {
          trsm<T>(to_side(side), to_uplo(uplo), to_op(op), to_diag(diag), scalar<T>("alpha", alpha),
                  a.matrix<T>(), b.matrix<T>());
        });
      },
      "side"_a, "uplo"_a, "op"_a, "diag"_a, "alpha"_a, "a"_a, "b"_a,
      "Multiply B by alpha and the inverse of the triangular op(A).");
  m.def(
      "trmm",
      [](Word side, Word uplo, Word op, Word diag, Number alpha, Object a_in, Object b_in) {
        const Array a = input("a", a_in);
        const Array b = output("b", b_in);
        run(a, [&]<class T>() {
          trmm<T>(to_side(side), to_uplo(uplo), to_op(op), to_diag(diag), scalar<T>("alpha", alpha),
                  a.matrix<T>(), b.matrix<T>());
        });
      },
      "side"_a, "uplo"_a, "op"_a, "diag"_a, "alpha"_a, "a"_a, "b"_a,
      "Multiply B by alpha and the triangular op(A).");
}

void define_entrywise(nb::module_& m) {
  m.def(
      "copy",
      [](Object a_in, Object b_in, Word part) {
        const Array a = input("a", a_in);
        const Array b = output("b", b_in);
        run(a, [&]<class T>() { tegula::copy<T>(a.matrix<T>(), b.matrix<T>(), to_part(part)); });
      },
      "a"_a, "b"_a, "part"_a = "all", "B = A, between any memories and layouts.");
  m.def(
      "fill",
      [](Number off_diagonal, Number diagonal, Object a_in, Word part) {
        const Array a = output("a", a_in);
        run(a, [&]<class T>() {
          tegula::fill<T>(scalar<T>("off_diagonal", off_diagonal), scalar<T>("diagonal", diagonal),
                          a.matrix<T>(), to_part(part));
        });
      },
      "off_diagonal"_a, "diagonal"_a, "a"_a, "part"_a = "all", "Set the entries of A.");
  m.def(
      "norm",
      [](Word kind, Object a_in, Word part) {
        const Array a = input("a", a_in);
        return run(a,
                   [&]<class T>() -> double { return norm<T>(to_norm(kind), a.matrix<T>(), to_part(part)); });
      },
      "kind"_a, "a"_a, "part"_a = "all", "Return a norm of A, or of a part of it.");
  m.def(
      "hermitian_norm",
      [](Word kind, Word uplo, Object a_in) {
        const Array a = input("a", a_in);
        return run(a, [&]<class T>() -> double {
          return hermitian_norm<T>(to_norm(kind), to_uplo(uplo), a.matrix<T>());
        });
      },
      "kind"_a, "uplo"_a, "a"_a, "Return a norm of the Hermitian matrix in a triangle of A.");
}

}  // namespace

void define_routines(nb::module_& m) {
  define_cholesky(m);
  define_lu(m);
  define_mixed(m);
  define_eigensolvers(m);
  define_reductions(m);
  define_blas(m);
  define_entrywise(m);
}

}  // namespace tegula::python
