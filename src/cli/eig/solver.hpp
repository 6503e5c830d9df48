// Solving a Hermitian eigenproblem, and the verdict on its result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/cli/support/report.hpp"
#include "tegula/eigen.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

struct EigenJob {
  Pencil pencil = Pencil::ax_bx;  ///< counts only with a B
  EigenOptions options = {};
  bool vectors = false;
};

template <Scalar T>
struct Eigenpairs {
  Status status;
  std::string failure;  ///< empty if the call succeeded, and any vectors are accurate
  std::vector<double> values;
  Matrix<T> vectors;  ///< in the first columns, one for each value
  double seconds = 0;
  std::optional<RelativeError> residual;
  std::optional<RelativeError> orthogonality;
  std::optional<double> b_rcond;  ///< the estimate of 1 / (‖B‖₁ ‖B⁻¹‖₁)
};

/// The host memory that the arguments of find_eigenpairs(), its copies and its result take together, with the
/// library's workspace unless that lies on a GPU.
double eigen_bytes(Index n, bool complex, bool generalized, const EigenJob& job, bool on_gpu);

/// In double or complex double. Both triangles of A and B must be set.
template <Scalar T>
Eigenpairs<T> find_eigenpairs(Matrix<T> a, std::optional<Matrix<T>> b, const EigenJob& job);

}  // namespace tegula::cli
