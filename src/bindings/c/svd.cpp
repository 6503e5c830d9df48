// The singular value decomposition, for C.
#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;
using c::typed;

tegula_status tegula_gesvd(tegula_matrix a, tegula_matrix s, const tegula_matrix* u,
                           const tegula_matrix* vh) {
  return typed("gesvd", "a", a, [&]<class T>(const Arguments& x, T) {
    const auto vectors = [&](const char* name, const tegula_matrix* given) {
      return given != nullptr ? x.matrix<T>(name, *given) : MatrixView<T>();
    };
    return gesvd(x.matrix<T>("a", a), x.vector<Real<T>>("s", s), vectors("u", u), vectors("vh", vh));
  });
}
