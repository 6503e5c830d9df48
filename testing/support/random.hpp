// Seeded test inputs.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "testing/support/dense.hpp"

namespace tegula::test {

/// The precision holds each number exactly, and a seed gives the same numbers on every platform.
class Random {
 public:
  Random(Precision precision, std::uint64_t seed) : precision_(precision), engine_(seed) {}

  Precision precision() const { return precision_; }

  /// One of 0 to count − 1.
  Index below(Index count) { return static_cast<Index>(engine_() % static_cast<std::uint64_t>(count)); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  /// Each part lies between −1 and 1.
  Complex number();
  Dense matrix(Index rows, Index cols);
  Dense hermitian(Index n);
  /// Well conditioned, but far from diagonally dominant, so that every update shows in the residual.
  Dense positive_definite(Index n);
  /// Positive definite, with eigenvalues that fall from 1 to 1 / condition.
  Dense ill_conditioned(Index n, double condition);
  /// Well conditioned.
  Dense triangular(Index n, Uplo uplo, Diag diag);
  /// Q A Qᴴ for a Hermitian A and a random unitary Q, rounded to the precision.
  Dense rotated(Dense a);

 private:
  double real();

  Precision precision_;
  std::mt19937_64 engine_;
};

}  // namespace tegula::test
