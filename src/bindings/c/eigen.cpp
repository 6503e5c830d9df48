// The eigensolvers and the reductions, for C.
#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;
using c::typed;

namespace {

EigenOptions translate(const Arguments& x, const tegula_eigen_options& given) {
  EigenOptions options{.stages = x.flag<Stages>("stages", given.stages, 0, 2)};
  if (given.subset == TEGULA_BY_INDEX) {
    options.subset = IndexRange{given.begin, given.end};
  } else if (given.subset == TEGULA_BY_VALUE) {
    options.subset = ValueRange{given.lower, given.upper};
  } else if (given.subset != 0) {
    x.refuse("subset", "has the illegal value " + std::to_string(given.subset));
  }
  return options;
}

/// `routine` takes Z, if there is one, and the options.
template <Scalar T, class Routine>
Status solve(const Arguments& x, const tegula_matrix* z, const tegula_eigen_options* options, Index* count,
             const Routine& routine) {
  if (count != nullptr) *count = 0;
  const EigenOptions chosen = options != nullptr ? translate(x, *options) : EigenOptions();
  const EigenStatus status = z != nullptr ? routine(x.matrix<T>("z", *z), chosen) : routine(chosen);
  if (count != nullptr) *count = status.count();
  return status;
}

}  // namespace

tegula_status tegula_heevd(int uplo, tegula_matrix a, tegula_matrix w, const tegula_matrix* z,
                           const tegula_eigen_options* options, int64_t* count) {
  return typed("heevd", "a", a, [&]<class T>(const Arguments& x, T) {
    return solve<T>(x, z, options, count, [&](const auto&... rest) {
      return heevd(x.uplo(uplo), x.matrix<T>("a", a), x.vector<Real<T>>("w", w), rest...);
    });
  });
}

tegula_status tegula_hegvd(int pencil, int uplo, tegula_matrix a, tegula_matrix b, tegula_matrix w,
                           const tegula_matrix* z, const tegula_eigen_options* options, int64_t* count) {
  return typed("hegvd", "a", a, [&]<class T>(const Arguments& x, T) {
    return solve<T>(x, z, options, count, [&](const auto&... rest) {
      return hegvd(Pencil{pencil}, x.uplo(uplo), x.matrix<T>("a", a), x.matrix<T>("b", b),
                   x.vector<Real<T>>("w", w), rest...);
    });
  });
}

tegula_status tegula_hegvd_factored(int pencil, int uplo, tegula_matrix a, tegula_matrix b, tegula_matrix w,
                                    const tegula_matrix* z, const tegula_eigen_options* options,
                                    int64_t* count) {
  return typed("hegvd_factored", "a", a, [&]<class T>(const Arguments& x, T) {
    return solve<T>(x, z, options, count, [&](const auto&... rest) {
      return hegvd_factored(Pencil{pencil}, x.uplo(uplo), x.matrix<T>("a", a), x.matrix<T>("b", b),
                            x.vector<Real<T>>("w", w), rest...);
    });
  });
}

tegula_status tegula_hegst(int pencil, int uplo, tegula_matrix a, tegula_matrix b) {
  return typed("hegst", "a", a, [&]<class T>(const Arguments& x, T) {
    hegst(Pencil{pencil}, x.uplo(uplo), x.matrix<T>("a", a), x.matrix<T>("b", b));
  });
}

tegula_status tegula_hetrd(int uplo, tegula_matrix a, tegula_matrix d, tegula_matrix e, tegula_matrix tau) {
  return typed("hetrd", "a", a, [&]<class T>(const Arguments& x, T) {
    return hetrd(x.uplo(uplo), x.matrix<T>("a", a), x.vector<Real<T>>("d", d), x.vector<Real<T>>("e", e),
                 x.vector<T>("tau", tau));
  });
}

tegula_status tegula_unmtr(int side, int uplo, int op, tegula_matrix a, tegula_matrix tau, tegula_matrix c) {
  return typed("unmtr", "a", a, [&]<class T>(const Arguments& x, T) {
    unmtr(x.side(side), x.uplo(uplo), x.op(op), x.matrix<T>("a", a), x.vector<T>("tau", tau),
          x.matrix<T>("c", c));
  });
}

tegula_status tegula_ungtr(int uplo, tegula_matrix a, tegula_matrix tau) {
  return typed("ungtr", "a", a, [&]<class T>(const Arguments& x, T) {
    ungtr(x.uplo(uplo), x.matrix<T>("a", a), x.vector<T>("tau", tau));
  });
}

tegula_status tegula_hetrd_2stage(int uplo, tegula_matrix a, tegula_matrix d, tegula_matrix e,
                                  const tegula_matrix* q, const tegula_matrix* tau) {
  return typed("hetrd_2stage", "a", a, [&]<class T>(const Arguments& x, T) {
    const auto reduce = [&](const auto&... rest) {
      return hetrd_2stage(x.uplo(uplo), x.matrix<T>("a", a), x.vector<Real<T>>("d", d),
                          x.vector<Real<T>>("e", e), rest...);
    };
    if (q == nullptr && tau == nullptr) return reduce();
    return reduce(x.matrix<T>("q", x.at("q", q)), x.vector<T>("tau", x.at("tau", tau)));
  });
}

tegula_status tegula_unmtr_2stage(int side, int op, tegula_matrix q, tegula_matrix tau, tegula_matrix c) {
  return typed("unmtr_2stage", "q", q, [&]<class T>(const Arguments& x, T) {
    unmtr_2stage(x.side(side), x.op(op), x.matrix<T>("q", q), x.vector<T>("tau", tau), x.matrix<T>("c", c));
  });
}
