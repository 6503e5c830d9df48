// Solves A x = b with the columns of A dealt out over all GPUs, as for MAGMA's _mgpu routines.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>
#include <vector>

#include "tegula/tegula.hpp"

using tegula::Index;
using tegula::Matrix;
using tegula::MatrixView;

int main() {
  // Each row of A adds up to its entry of b, so the solution is all ones.
  const Index n = 1000;
  Matrix<double> host(n, n);
  std::vector<double> b(n);
  std::mt19937 engine;
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (Index col = 0; col < n; ++col) {
    for (Index row = 0; row < n; ++row) {
      host(row, col) = uniform(engine);
      b[row] += host(row, col);
    }
  }

  // One part on each GPU, or two on the host if there is none. Memory from cudaMalloc serves as well.
  const Index width = 128;
  const std::vector<tegula::Device> gpus = tegula::machine().cuda_devices();
  const Index count = gpus.empty() ? 2 : std::ssize(gpus);
  std::vector<Matrix<double>> owners;
  std::vector<double*> parts;
  for (Index part = 0; part < count; ++part) {
    const Index cols = tegula::columns_of_part(n, width, count, part);
    owners.push_back(gpus.empty() ? Matrix<double>(n, cols)
                                  : Matrix<double>(n, cols, tegula::Memory::device, gpus[part].id));
    parts.push_back(owners.back().data());
  }
  const auto a = MatrixView<double>::block_cyclic(parts, n, n, width, /*ld=*/n);
  tegula::copy(host.view(), a);

  // The parts then hold the LU factors.
  std::vector<Index> pivots(n);
  const tegula::Status status = tegula::gesv(a, pivots, MatrixView(b.data(), n, 1));
  if (!status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }

  const bool is_right = std::all_of(b.begin(), b.end(), [](double x) { return std::abs(x - 1) < 1e-8; });
  std::cout << "Parts on " << (gpus.empty() ? "the host" : "GPUs") << ": " << count << ". x is "
            << (is_right ? "right" : "wrong") << ".\n";
  return is_right ? 0 : 1;
}
