// Cholesky, LU and the mixed solvers, for C.
#include <algorithm>

#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;
using c::typed;

namespace {

template <class Pivot>
std::span<Pivot> pivots_of(const tegula_matrix& a, Pivot* pivots) {
  return {pivots, static_cast<std::size_t>(std::max<Index>(0, std::min(a.rows, a.cols)))};
}

Status told(const MixedStatus& status, tegula_refinement* how) {
  if (how != nullptr) *how = {TEGULA_REFINEMENT + static_cast<int>(status.method()), status.iterations()};
  return status;
}

}  // namespace

tegula_status tegula_potrf(int uplo, tegula_matrix a) {
  return typed("potrf", "a", a,
               [&]<class T>(const Arguments& x, T) { return potrf(x.uplo(uplo), x.matrix<T>("a", a)); });
}

tegula_status tegula_potrs(int uplo, tegula_matrix a, tegula_matrix b) {
  return typed("potrs", "a", a, [&]<class T>(const Arguments& x, T) {
    potrs(x.uplo(uplo), x.matrix<T>("a", a), x.matrix<T>("b", b));
  });
}

tegula_status tegula_posv(int uplo, tegula_matrix a, tegula_matrix b) {
  return typed("posv", "a", a, [&]<class T>(const Arguments& x, T) {
    return posv(x.uplo(uplo), x.matrix<T>("a", a), x.matrix<T>("b", b));
  });
}

tegula_status tegula_potri(int uplo, tegula_matrix a) {
  return typed("potri", "a", a,
               [&]<class T>(const Arguments& x, T) { return potri(x.uplo(uplo), x.matrix<T>("a", a)); });
}

tegula_status tegula_pocon(int uplo, tegula_matrix a, double a_norm, double* rcond) {
  return typed("pocon", "a", a, [&]<class T>(const Arguments& x, T) {
    double& result = x.at("rcond", rcond);
    result = pocon(x.uplo(uplo), x.matrix<T>("a", a), static_cast<Real<T>>(a_norm));
  });
}

tegula_status tegula_getrf(tegula_matrix a, int64_t* pivots) {
  return typed("getrf", "a", a, [&]<class T>(const Arguments& x, T) {
    return getrf(x.matrix<T>("a", a), pivots_of(a, pivots));
  });
}

tegula_status tegula_getrs(int op, tegula_matrix a, const int64_t* pivots, tegula_matrix b) {
  return typed("getrs", "a", a, [&]<class T>(const Arguments& x, T) {
    getrs(x.op(op), x.matrix<T>("a", a), pivots_of(a, pivots), x.matrix<T>("b", b));
  });
}

tegula_status tegula_gesv(tegula_matrix a, int64_t* pivots, tegula_matrix b) {
  return typed("gesv", "a", a, [&]<class T>(const Arguments& x, T) {
    return gesv(x.matrix<T>("a", a), pivots_of(a, pivots), x.matrix<T>("b", b));
  });
}

tegula_status tegula_getri(tegula_matrix a, const int64_t* pivots) {
  return typed("getri", "a", a, [&]<class T>(const Arguments& x, T) {
    return getri(x.matrix<T>("a", a), pivots_of(a, pivots));
  });
}

tegula_status tegula_gecon(int kind, tegula_matrix a, double a_norm, double* rcond) {
  return typed("gecon", "a", a, [&]<class T>(const Arguments& x, T) {
    double& result = x.at("rcond", rcond);
    result = gecon(x.kind(kind), x.matrix<T>("a", a), static_cast<Real<T>>(a_norm));
  });
}

tegula_status tegula_posv_mixed(int uplo, tegula_matrix a, tegula_matrix b, tegula_matrix x,
                                tegula_refinement* how) {
  return typed("posv_mixed", "a", a, [&]<class T>(const Arguments& arguments, T) -> Status {
    if constexpr (DoubleScalar<T>) {
      return told(posv_mixed(arguments.uplo(uplo), arguments.matrix<T>("a", a), arguments.matrix<T>("b", b),
                             arguments.matrix<T>("x", x)),
                  how);
    } else {
      arguments.refuse("a", "must be in double precision");
    }
  });
}

tegula_status tegula_gesv_mixed(tegula_matrix a, int64_t* pivots, tegula_matrix b, tegula_matrix x,
                                tegula_refinement* how) {
  return typed("gesv_mixed", "a", a, [&]<class T>(const Arguments& arguments, T) -> Status {
    if constexpr (DoubleScalar<T>) {
      return told(gesv_mixed(arguments.matrix<T>("a", a), pivots_of(a, pivots), arguments.matrix<T>("b", b),
                             arguments.matrix<T>("x", x)),
                  how);
    } else {
      arguments.refuse("a", "must be in double precision");
    }
  });
}
