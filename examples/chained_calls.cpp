// Solves (GᵀG + I) X = I and measures the residual, all in one task graph. Each call on tile matrices only
// submits its tasks, so the calls overlap and the tiles stay on the GPUs between them.
#include <algorithm>
#include <iostream>
#include <random>

#include "tegula/tegula.hpp"

using tegula::Matrix;
using tegula::Op;
using tegula::TileMatrix;
using tegula::Uplo;

int main() {
  const tegula::Index n = 600;
  const tegula::Index tile = 200;
  Matrix<double> g_array(n, n);
  Matrix<double> a_array(n, n);
  Matrix<double> factor_array(n, n);
  Matrix<double> x_array(n, n);
  Matrix<double> residual_array(n, n);
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  std::generate_n(g_array.data(), n * n, [&] { return normal(engine); });

  const TileMatrix<double> g(g_array.view(), tile);
  TileMatrix<double> a(a_array.view(), tile);
  TileMatrix<double> factor(factor_array.view(), tile);
  TileMatrix<double> x(x_array.view(), tile);
  TileMatrix<double> residual(residual_array.view(), tile);

  tegula::fill(0, 1, a);
  tegula::herk(Uplo::lower, Op::transpose, 1, g, 1, a);
  tegula::copy(a, factor);
  tegula::fill(0, 1, x);
  auto status = tegula::posv(Uplo::lower, factor, x);
  tegula::fill(0, 1, residual);
  tegula::hemm(tegula::Side::left, Uplo::lower, -1, a, x, 1, residual);
  auto error = tegula::norm(tegula::Norm::max, residual);

  // Only now does the program wait.
  if (!status.get().ok()) {
    std::cerr << status.get().message() << '\n';
    return 1;
  }
  x.wait();  // hands x_array back
  std::cout << "X(0, 0) = " << x_array(0, 0) << ", largest residual " << error.get() << '\n';
  return error.get() < 1e-10 ? 0 : 1;
}
