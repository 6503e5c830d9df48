// The singular value decomposition, for Python.
#include "src/bindings/python/arguments.hpp"
#include "src/bindings/python/routines.hpp"

namespace tegula::python {

using namespace nb::literals;

void define_svd(nb::module_& m) {
  m.def(
      "gesvd",
      [](Object a_in, Object s_in, Object u_in, Object vh_in) {
        const Array a = input("a", a_in);
        const Array s = output("s", s_in);
        const Array u = output("u", u_in);
        const Array vh = output("vh", vh_in);
        check(run(a, [&]<class T>() {
          return gesvd<T>(a.matrix<T>(), s.vector<Real<T>>(), u ? u.matrix<T>() : MatrixView<T>(),
                          vh ? vh.matrix<T>() : MatrixView<T>());
        }));
      },
      "a"_a, "s"_a, "u"_a = nb::none(), "vh"_a = nb::none(),
      "Put the singular values into s, and as many vectors as fit into u's columns and vh's rows.");
}

}  // namespace tegula::python
