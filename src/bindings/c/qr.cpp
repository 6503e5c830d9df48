// The QR factorization and least squares, for C.
#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;
using c::typed;

tegula_status tegula_geqrf(tegula_matrix a, tegula_matrix tau) {
  return typed("geqrf", "a", a,
               [&]<class T>(const Arguments& x, T) { geqrf(x.matrix<T>("a", a), x.vector<T>("tau", tau)); });
}

tegula_status tegula_unmqr(int side, int op, tegula_matrix a, tegula_matrix tau, tegula_matrix c) {
  return typed("unmqr", "a", a, [&]<class T>(const Arguments& x, T) {
    unmqr(x.side(side), x.op(op), x.matrix<T>("a", a), x.vector<T>("tau", tau), x.matrix<T>("c", c));
  });
}

tegula_status tegula_ungqr(int64_t k, tegula_matrix a, tegula_matrix tau) {
  return typed("ungqr", "a", a, [&]<class T>(const Arguments& x, T) {
    ungqr(k, x.matrix<T>("a", a), x.vector<T>("tau", tau));
  });
}

tegula_status tegula_gels(int op, tegula_matrix a, tegula_matrix b, const double* tolerance) {
  return typed("gels", "a", a, [&]<class T>(const Arguments& x, T) {
    GelsOptions options;
    if (tolerance != nullptr) options.tolerance = *tolerance;
    return gels(x.op(op), x.matrix<T>("a", a), x.matrix<T>("b", b), options);
  });
}
