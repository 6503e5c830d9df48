// Fits a parabola to the heights of a thrown ball.
#include <cmath>
#include <iostream>
#include <vector>

#include "tegula/tegula.hpp"

int main() {
  constexpr tegula::Index samples = 200;
  tegula::Matrix<double> a(samples, 3);
  std::vector<double> b(samples);
  for (tegula::Index i = 0; i < samples; ++i) {
    const double t = static_cast<double>(i) / 100;
    a(i, 0) = 1;
    a(i, 1) = t;
    a(i, 2) = -t * t / 2;
    b[i] = 2 + 10 * t - 9.81 * t * t / 2 + 0.01 * std::sin(200 * t);  // with an error of measurement
  }

  // A becomes its QR factors. The first rows of b become the coefficients.
  const tegula::Status status =
      tegula::gels(tegula::Op::none, a.view(), tegula::MatrixView(b.data(), samples, 1));
  if (!status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }

  // The other rows have the norm of the residual.
  const double residual = tegula::norm(tegula::Norm::frobenius, tegula::MatrixView(&b[3], samples - 3, 1));
  std::cout << "height " << b[0] << ", speed " << b[1] << ", gravity " << b[2] << ", residual " << residual
            << '\n';
  return std::abs(b[2] - 9.81) < 0.01 ? 0 : 1;
}
