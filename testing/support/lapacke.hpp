// LAPACKE on the tests' matrices.
#pragma once

#include <algorithm>
#include <complex>
#include <stdexcept>
#include <vector>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "testing/support/dense.hpp"

namespace tegula::test {

inline lapack_int narrow(Index size) { return static_cast<lapack_int>(size); }
inline lapack_int ld(const Dense& a) { return narrow(std::max<Index>(1, a.rows())); }

template <class R>
Dense column_of(const std::vector<R>& values, Index count) {
  Dense column(count, 1);
  std::copy_n(values.begin(), count, column.entries().begin());
  return column;
}

/// In the reduction of an upper triangle, OpenBLAS's complex gemv reads one column past A and the workspace.
template <class T>
std::vector<T> with_spare_column(const Dense& a) {
  std::vector<T> entries(a.entries().begin(), a.entries().end());
  entries.resize(entries.size() + static_cast<std::size_t>(a.rows()));
  return entries;
}

inline void require_success(lapack_int info) {
  if (info != 0) throw std::logic_error("LAPACK rejects the test's matrix");
}

}  // namespace tegula::test
