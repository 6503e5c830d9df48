#include "testing/support/dense.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tegula::test {
namespace {

void require(bool sizes_match) {
  if (!sizes_match) throw std::logic_error("the test combines matrices whose sizes do not match");
}

bool has_no_imaginary_part(const Dense& a) {
  return std::all_of(a.entries().begin(), a.entries().end(), [](Complex x) { return x.imag() == 0; });
}

std::vector<double> real_parts(const Dense& a) {
  std::vector<double> parts(a.entries().size());
  std::transform(a.entries().begin(), a.entries().end(), parts.begin(), [](Complex x) { return x.real(); });
  return parts;
}

}  // namespace

Dense Dense::from_rows(std::initializer_list<std::initializer_list<Complex>> rows) {
  Dense a(std::ssize(rows), std::ssize(*rows.begin()));
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) a(i, j) = rows.begin()[i].begin()[j];
  }
  return a;
}

Dense Dense::identity(Index n) { return only(Part::all, Dense(n, n), Diag::unit); }

Dense Dense::block(Index row, Index col, Index rows, Index cols) const {
  Dense part(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) part(i, j) = (*this)(row + i, col + j);
  }
  return part;
}

Dense operator+(Dense a, const Dense& b) {
  require(a.rows() == b.rows() && a.cols() == b.cols());
  for (std::size_t i = 0; i < a.entries().size(); ++i) a.entries()[i] += b.entries()[i];
  return a;
}

Dense operator-(Dense a, const Dense& b) {
  require(a.rows() == b.rows() && a.cols() == b.cols());
  for (std::size_t i = 0; i < a.entries().size(); ++i) a.entries()[i] -= b.entries()[i];
  return a;
}

Dense operator*(Complex alpha, Dense a) {
  for (Complex& x : a.entries()) x *= alpha;
  return a;
}

Dense operator*(const Dense& a, const Dense& b) {
  require(a.cols() == b.rows());
  Dense c(a.rows(), b.cols());
  const int m = static_cast<int>(a.rows());
  const int n = static_cast<int>(b.cols());
  const int k = static_cast<int>(a.cols());
  if (m == 0 || n == 0 || k == 0) return c;
  // Products take most of the time of the large cases, and a real one costs a quarter.
  if (has_no_imaginary_part(a) && has_no_imaginary_part(b)) {
    std::vector<double> product(c.entries().size());
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, real_parts(a).data(), m,
                real_parts(b).data(), k, 0, product.data(), m);
    std::copy(product.begin(), product.end(), c.entries().begin());
  } else {
    const Complex one = 1;
    const Complex zero = 0;
    cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, &one, a.entries().data(), m,
                b.entries().data(), k, &zero, c.entries().data(), m);
  }
  return c;
}

Dense applied(Op op, const Dense& a) {
  if (op == Op::none) return a;
  Dense result(a.cols(), a.rows());
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) result(j, i) = op == Op::adjoint ? std::conj(a(i, j)) : a(i, j);
  }
  return result;
}

Dense only(Part part, Dense a, Diag diag) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      if (!contains(part, i, j)) a(i, j) = 0;
    }
    if (diag == Diag::unit && j < a.rows()) a(j, j) = 1;
  }
  return a;
}

Dense mirrored(Uplo uplo, Dense a) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      if (!contains(part_of(uplo), i, j)) a(i, j) = std::conj(a(j, i));
    }
  }
  return a;
}

Dense rounded(Precision precision, Dense a) {
  with_type(precision, [&]<class T>(T) {
    for (Complex& x : a.entries()) {
      // GCC 12's vectorizer drops a conversion to float that is converted straight back.
      const volatile auto re = static_cast<Real<T>>(x.real());
      const volatile auto im = static_cast<Real<T>>(is_complex<T> ? x.imag() : 0);
      x = Complex(re, im);
    }
  });
  return a;
}

double norm_of(const Dense& a, Norm kind) {
  const Index count = kind == Norm::one ? a.cols() : a.rows();
  std::vector<long double> sums(static_cast<std::size_t>(count));
  long double total = 0;
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      const long double re = a(i, j).real();
      const long double im = a(i, j).imag();
      if (std::isnan(re) || std::isnan(im)) return not_a_number;
      const long double modulus = im == 0 ? std::abs(re) : std::sqrt(re * re + im * im);
      if (kind == Norm::frobenius) {
        total += modulus * modulus;
      } else if (kind == Norm::max) {
        total = std::max(total, modulus);
      } else {
        sums[static_cast<std::size_t>(kind == Norm::one ? j : i)] += modulus;
      }
    }
  }
  for (const long double sum : sums) total = std::max(total, sum);
  return static_cast<double>(kind == Norm::frobenius ? std::sqrt(total) : total);
}

}  // namespace tegula::test
