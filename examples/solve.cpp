// Solves A x = b in the program's own arrays.
#include <cmath>
#include <iostream>
#include <vector>

#include "tegula/tegula.hpp"

int main() {
  std::vector<double> a = {0, 2, 1,  //
                           4, 1, 0,  //
                           2, 3, 5};
  std::vector<double> b = {7, 6, 23};
  std::vector<tegula::Index> pivots(3);

  // A becomes its LU factors, and b the solution.
  const tegula::Status status = tegula::gesv(tegula::MatrixView(a.data(), 3, 3, tegula::Layout::row_major),
                                             pivots, tegula::MatrixView(b.data(), 3, 1));
  if (!status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }

  std::cout << "x = " << b[0] << ", " << b[1] << ", " << b[2] << '\n';
  return std::hypot(b[0] - 1, b[1] - 2, b[2] - 3) < 1e-13 ? 0 : 1;
}
