// A singular value decomposition, and the verdict on it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/cli/support/report.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

template <Scalar T>
struct Decomposition {
  std::string failure;         ///< empty if the call succeeded, and any vectors are accurate
  std::vector<double> values;  ///< empty if the call failed
  Matrix<T> u;
  Matrix<T> v;
  double seconds = 0;
  std::optional<RelativeError> residual;
  std::optional<RelativeError> u_orthogonality;
  std::optional<RelativeError> v_orthogonality;
};

/// The host memory that decompose() takes with its argument, and with the library's workspace unless that
/// lies on a GPU.
double svd_bytes(Index m, Index n, bool complex, bool vectors, bool on_gpu);

/// In double or complex double, for a finite matrix that is not empty. The vectors are the thin U and V.
template <Scalar T>
Decomposition<T> decompose(Matrix<T> a, bool vectors);

}  // namespace tegula::cli
