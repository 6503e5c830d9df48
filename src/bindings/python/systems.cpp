// Cholesky, LU and the mixed solvers, for Python.
#include <array>

#include "src/bindings/python/arguments.hpp"
#include "src/bindings/python/routines.hpp"

namespace tegula::python {
namespace {

using namespace nb::literals;

std::pair<const char*, Index> method_of(const MixedStatus& status) {
  check(status);
  constexpr std::array methods{"refinement", "gmres", "double_precision"};
  return {methods.at(static_cast<std::size_t>(status.method())), status.iterations()};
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

}  // namespace

void define_systems(nb::module_& m) {
  define_cholesky(m);
  define_lu(m);
  define_mixed(m);
}

}  // namespace tegula::python
