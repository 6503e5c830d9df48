// The lowest bands of an electron in a crystal of one dimension, at many k-points in one call. With the
// period 1, a state of wave number k is a sum of the plane waves exp(i (k + G) x) for G = 2 π j, and solves
//
//   (−d²/dx² + V(x)) ψ = E S(x) ψ,   or   H(k) c = E S c,
//
// where S(x) is a little above 1 near each atom, as the overlap of an ultrasoft pseudopotential is. The basis
// has all waves with (k + G)² below a cutoff, so the order of the matrices differs from one k-point to the
// next.
#include <algorithm>
#include <cmath>
#include <complex>
#include <iostream>
#include <numbers>
#include <vector>

#include "tegula/tegula.hpp"

using tegula::Index;
using tegula::Matrix;
using tegula::MatrixView;
using tegula::StackView;
using Complex = std::complex<double>;

namespace {

constexpr double pi = std::numbers::pi;
constexpr Index k_points = 65;  // from −π to π
constexpr Index bands = 4;
constexpr double cutoff = 16000;

/// The Fourier coefficients of V and S. The cell has two unlike atoms and no centre, so they are complex.
Complex potential(Index j) {
  const auto g = static_cast<double>(j);
  return -std::exp(-g * g / 8) * (12.0 + 7.0 * std::polar(1.0, -2 * pi * 0.3 * g));
}
double overlap(Index j) { return (j == 0 ? 1 : 0) + 0.05 * std::exp(-static_cast<double>(j * j) / 8); }

/// k + G for each wave of the basis, in ascending order.
std::vector<double> basis_at(double k) {
  std::vector<double> waves;
  const auto reach = static_cast<int>(std::sqrt(cutoff) / (2 * pi)) + 1;
  for (int j = -reach; j <= reach; ++j) {
    if (const double q = k + 2 * pi * j; q * q < cutoff) waves.push_back(q);
  }
  return waves;
}

struct KPoint {
  double k;
  std::vector<double> waves = basis_at(k);
  Index n = std::ssize(waves);
  Matrix<Complex> h{n, n};
  Matrix<Complex> s{n, n};  ///< the call overwrites it with its Cholesky factor
  Matrix<Complex> states{n, bands};
  Matrix<double> energies{bands, 1};

  explicit KPoint(double wave_number) : k(wave_number) {
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) {
        h(i, j) = hamiltonian(i, j);
        s(i, j) = overlap(i - j);
      }
    }
  }

  Complex hamiltonian(Index i, Index j) const {
    return potential(i - j) + (i == j ? waves[i] * waves[i] : 0);
  }

  /// The sum of the squares in H c − E S c and cᴴ S c − 1, over the bands.
  double squared_error() const {
    double sum = 0;
    for (Index band = 0; band < bands; ++band) {
      Complex norm = 0;
      for (Index i = 0; i < n; ++i) {
        Complex hc = 0;
        Complex sc = 0;
        for (Index j = 0; j < n; ++j) {
          hc += hamiltonian(i, j) * states(j, band);
          sc += overlap(i - j) * states(j, band);
        }
        sum += std::norm(hc - energies(band, 0) * sc);
        norm += std::conj(states(i, band)) * sc;
      }
      sum += std::norm(norm - 1.0);
    }
    return sum;
  }
};

/// One of the matrices of every k-point, as a list of views.
template <class T>
StackView<T> stack_of(std::vector<KPoint>& points, Matrix<T> KPoint::*matrix) {
  std::vector<MatrixView<T>> views;
  views.reserve(points.size());
  for (KPoint& point : points) views.push_back((point.*matrix).view());
  return StackView<T>(views);
}

}  // namespace

int main() {
  std::vector<KPoint> points;
  points.reserve(k_points);
  for (Index i = 0; i < k_points; ++i)
    points.emplace_back(pi * (2 * static_cast<double>(i) / (k_points - 1) - 1));

  const tegula::StackStatus status =
      tegula::hegvd(tegula::Pencil::ax_bx, tegula::Uplo::lower, stack_of(points, &KPoint::h),
                    stack_of(points, &KPoint::s), stack_of(points, &KPoint::energies),
                    stack_of(points, &KPoint::states), {.subset = tegula::IndexRange{0, bands}});
  if (!status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }

  const auto [smallest, largest] = std::ranges::minmax_element(points, {}, &KPoint::n);
  std::cout << k_points << " k-points, with " << smallest->n << " to " << largest->n << " plane waves\n";

  // Time reversal gives E(−k) = E(k). In one dimension, the bands rise and fall in turn from k = 0 to π.
  constexpr Index centre = k_points / 2;
  bool is_physical = true;
  for (Index band = 0; band < bands; ++band) {
    const auto energy = [&](Index i) { return points[i].energies(band, 0); };
    for (Index i = centre + 1; i < k_points; ++i) {
      const bool is_even = std::abs(energy(i) - energy(k_points - 1 - i)) < 1e-8;
      const bool rises = energy(i) > energy(i - 1);
      is_physical = is_physical && is_even && rises == (band % 2 == 0);
    }
    std::cout << "band " << band + 1 << ": " << energy(centre) << " at k = 0, " << energy(k_points - 1)
              << " at k = pi\n";
  }

  double squares = 0;
  for (const KPoint& point : points) squares += point.squared_error();
  const double error = std::sqrt(squares);
  std::cout << "the bands " << (is_physical ? "have" : "lack") << " their symmetry and order; the error is "
            << error << '\n';
  return is_physical && error < 1e-8 ? 0 : 1;
}
