// The QR factorization and least squares, for Python.
#include "src/bindings/python/arguments.hpp"
#include "src/bindings/python/routines.hpp"

namespace tegula::python {

using namespace nb::literals;

void define_qr(nb::module_& m) {
  m.def(
      "geqrf",
      [](Object a_in, Object tau_in) {
        const Array a = output("a", a_in);
        const Array tau = output("tau", tau_in);
        run(a, [&]<class T>() { geqrf<T>(a.matrix<T>(), tau.vector<T>()); });
      },
      "a"_a, "tau"_a, "Overwrite A with R, and leave Q in tau and below the diagonal.");
  m.def(
      "unmqr",
      [](Word side, Word op, Object a_in, Object tau_in, Object c_in) {
        const Array a = input("a", a_in);
        const Array tau = input("tau", tau_in);
        const Array c = output("c", c_in);
        run(a, [&]<class T>() {
          unmqr<T>(to_side(side), to_op(op), a.matrix<T>(), tau.vector<T>(), c.matrix<T>());
        });
      },
      "side"_a, "op"_a, "a"_a, "tau"_a, "c"_a, "Multiply C by the Q of geqrf.");
  m.def(
      "ungqr",
      [](Index k, Object a_in, Object tau_in) {
        const Array a = output("a", a_in);
        const Array tau = input("tau", tau_in);
        run(a, [&]<class T>() { ungqr<T>(k, a.matrix<T>(), tau.vector<T>()); });
      },
      "k"_a, "a"_a, "tau"_a, "Overwrite A, whose first k columns are from geqrf, with Q's first columns.");
  m.def(
      "gels",
      [](Word op, Object a_in, Object b_in, std::optional<double> tolerance) {
        const Array a = output("a", a_in);
        const Array b = output("b", b_in);
        check(run(a, [&]<class T>() {
          return gels<T>(to_op(op), a.matrix<T>(), b.matrix<T>(), {.tolerance = tolerance});
        }));
      },
      "op"_a, "a"_a, "b"_a, nb::kw_only(), "tolerance"_a = nb::none(),
      "Solve op(A) X = B with the least residual or norm, in the first rows of b, which has max(m, n).");
}

}  // namespace tegula::python
