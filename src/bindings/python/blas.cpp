// Products, triangular solves, copies and norms, for Python.
#include "src/bindings/python/arguments.hpp"
#include "src/bindings/python/routines.hpp"

namespace tegula::python {
namespace {

using namespace nb::literals;

void define_products(nb::module_& m) {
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

void define_blas(nb::module_& m) {
  define_products(m);
  define_entrywise(m);
}

}  // namespace tegula::python
