#include <algorithm>
#include <complex>
#include <vector>

#include "src/cli/bench/peer.hpp"
#include "src/cli/support/host_blas.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACKE's names
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapacke.h>

namespace tegula::cli {
namespace {

lapack_int narrow(Index size) { return static_cast<lapack_int>(size); }

// The _work routines are those that do not first scan their input for NaN.
template <Scalar T>
class LapackPeer : public Peer<T> {
 public:
  std::string name() const override { return name_; }

  PeerCall gemm(MatrixView<T> a, MatrixView<T> b, MatrixView<T> c) override {
    name_ = "BLAS";
    return [=] {
      subtract_product(a, b, c);
      return 0;
    };
  }

  PeerCall cholesky(MatrixView<T> a, MatrixView<T> b) override {
    name_ = "LAPACK";
    return [=] {
      const lapack_int info =
          pick<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
              LAPACK_COL_MAJOR, 'L', narrow(a.rows()), a.data(), narrow(a.ld()));
      if (info != 0 || b.cols() == 0) return info;
      return pick<T>(LAPACKE_spotrs_work, LAPACKE_dpotrs_work, LAPACKE_cpotrs_work, LAPACKE_zpotrs_work)(
          LAPACK_COL_MAJOR, 'L', narrow(a.rows()), narrow(b.cols()), a.data(), narrow(a.ld()), b.data(),
          narrow(b.ld()));
    };
  }

  PeerCall lu(MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b) override {
    name_ = "LAPACK";
    return [=, own = std::vector<lapack_int>(pivots.size())]() mutable {
      const lapack_int info =
          pick<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work)(
              LAPACK_COL_MAJOR, narrow(a.rows()), narrow(a.cols()), a.data(), narrow(a.ld()), own.data());
      std::copy(own.begin(), own.end(), pivots.begin());
      if (info != 0 || b.cols() == 0) return info;
      return pick<T>(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work, LAPACKE_zgetrs_work)(
          LAPACK_COL_MAJOR, 'N', narrow(a.rows()), narrow(b.cols()), a.data(), narrow(a.ld()), own.data(),
          b.data(), narrow(b.ld()));
    };
  }

 private:
  std::string name_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Peer<T>> lapack_peer() {
  return std::make_unique<LapackPeer<T>>();
}

template std::unique_ptr<Peer<float>> lapack_peer();
template std::unique_ptr<Peer<double>> lapack_peer();
template std::unique_ptr<Peer<std::complex<float>>> lapack_peer();
template std::unique_ptr<Peer<std::complex<double>>> lapack_peer();

}  // namespace tegula::cli
