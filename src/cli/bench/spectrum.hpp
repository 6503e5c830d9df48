// What the benchmark's check knows of eigenvalues and singular values by itself.
#pragma once

#include <vector>

#include "tegula/types.hpp"

namespace tegula::cli {

/// √n ‖A‖₂, roughly, for a generated Hermitian matrix: an eigenvalue's error over this and ε is a test ratio.
/// With n ‖A‖₁ in its place, any eigenvalues would pass in single precision at large n.
double eigenvalue_scale(Index n);

/// The same for a singular value of a generated m × n matrix, with √max(m, n) in place of √n.
double singular_value_scale(Index m, Index n);

/// Up to 128 eigenvalues of a symmetric tridiagonal matrix, evenly spaced by index and with both ends, by
/// bisection. The entries must be far from overflow.
std::vector<double> sample_eigenvalues(const std::vector<double>& d, const std::vector<double>& e);

}  // namespace tegula::cli
