// Level 3 BLAS and the entrywise routines, for C.
#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;
using c::typed;

tegula_status tegula_gemm(int op_a, int op_b, const void* alpha, tegula_matrix a, tegula_matrix b,
                          const void* beta, tegula_matrix c) {
  return typed("gemm", "a", a, [&]<class T>(const Arguments& x, T) {
    gemm(x.op(op_a, "op_a"), x.op(op_b, "op_b"), x.scalar<T>("alpha", alpha), x.matrix<T>("a", a),
         x.matrix<T>("b", b), x.scalar<T>("beta", beta), x.matrix<T>("c", c));
  });
}

tegula_status tegula_hemm(int side, int uplo, const void* alpha, tegula_matrix a, tegula_matrix b,
                          const void* beta, tegula_matrix c) {
  return typed("hemm", "a", a, [&]<class T>(const Arguments& x, T) {
    hemm(x.side(side), x.uplo(uplo), x.scalar<T>("alpha", alpha), x.matrix<T>("a", a), x.matrix<T>("b", b),
         x.scalar<T>("beta", beta), x.matrix<T>("c", c));
  });
}

tegula_status tegula_herk(int uplo, int op, double alpha, tegula_matrix a, double beta, tegula_matrix c) {
  return typed("herk", "a", a, [&]<class T>(const Arguments& x, T) {
    herk(x.uplo(uplo), x.op(op), static_cast<Real<T>>(alpha), x.matrix<T>("a", a), static_cast<Real<T>>(beta),
         x.matrix<T>("c", c));
  });
}

tegula_status tegula_her2k(int uplo, int op, const void* alpha, tegula_matrix a, tegula_matrix b, double beta,
                           tegula_matrix c) {
  return typed("her2k", "a", a, [&]<class T>(const Arguments& x, T) {
    her2k(x.uplo(uplo), x.op(op), x.scalar<T>("alpha", alpha), x.matrix<T>("a", a), x.matrix<T>("b", b),
          static_cast<Real<T>>(beta), x.matrix<T>("c", c));
  });
}

tegula_status tegula_trsm(int side, int uplo, int op, int diag, const void* alpha, tegula_matrix a,
                          tegula_matrix b) {
  return typed("trsm", "a", a, [&]<class T>(const Arguments& x, T) {
    trsm(x.side(side), x.uplo(uplo), x.op(op), x.diag(diag), x.scalar<T>("alpha", alpha), x.matrix<T>("a", a),
         x.matrix<T>("b", b));
  });
}

tegula_status tegula_trmm(int side, int uplo, int op, int diag, const void* alpha, tegula_matrix a,
                          tegula_matrix b) {
  return typed("trmm", "a", a, [&]<class T>(const Arguments& x, T) {
    trmm(x.side(side), x.uplo(uplo), x.op(op), x.diag(diag), x.scalar<T>("alpha", alpha), x.matrix<T>("a", a),
         x.matrix<T>("b", b));
  });
}

tegula_status tegula_copy(tegula_matrix a, tegula_matrix b, int part) {
  return typed("copy", "a", a, [&]<class T>(const Arguments& x, T) {
    tegula::copy(x.matrix<T>("a", a), x.matrix<T>("b", b), x.part(part));
  });
}

tegula_status tegula_fill(const void* off_diagonal, const void* diagonal, tegula_matrix a, int part) {
  return typed("fill", "a", a, [&]<class T>(const Arguments& x, T) {
    tegula::fill(x.scalar<T>("off_diagonal", off_diagonal), x.scalar<T>("diagonal", diagonal),
                 x.matrix<T>("a", a), x.part(part));
  });
}

tegula_status tegula_norm(int kind, tegula_matrix a, int part, double* norm) {
  return typed("norm", "a", a, [&]<class T>(const Arguments& x, T) {
    double& result = x.at("norm", norm);
    result = tegula::norm(x.kind(kind), x.matrix<T>("a", a), x.part(part));
  });
}

tegula_status tegula_hermitian_norm(int kind, int uplo, tegula_matrix a, double* norm) {
  return typed("hermitian_norm", "a", a, [&]<class T>(const Arguments& x, T) {
    double& result = x.at("norm", norm);
    result = hermitian_norm(x.kind(kind), x.uplo(uplo), x.matrix<T>("a", a));
  });
}

tegula_status tegula_lag2s(tegula_matrix a, tegula_matrix b) {
  return typed("lag2s", "a", a, [&]<class T>(const Arguments& x, T) {
    return lag2s(x.matrix<Double<T>>("a", a), x.matrix<Single<T>>("b", b));
  });
}

tegula_status tegula_lag2d(tegula_matrix a, tegula_matrix b) {
  return typed("lag2d", "a", a, [&]<class T>(const Arguments& x, T) {
    lag2d(x.matrix<Single<T>>("a", a), x.matrix<Double<T>>("b", b));
  });
}
