// The vocabulary that every routine shares.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#pragma GCC visibility push(default)
namespace tegula {

/// Every size, index, pivot and leading dimension.
using Index = std::int64_t;

/// LAPACK's s, d, c and z.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
    std::same_as<T, std::complex<double>>;

template <class T>
struct RealPart {
  using Type = T;
};
template <class R>
struct RealPart<std::complex<R>> {
  using Type = R;
};

/// The type of a scalar's real part.
template <class T>
using Real = typename RealPart<std::remove_const_t<T>>::Type;

template <class T>
inline constexpr bool is_complex = !std::same_as<std::remove_const_t<T>, Real<T>>;

/// A scalar argument. It takes the precision of the matrices, so `1` or `0.5` serves in every call.
template <class T>
using Value = std::type_identity_t<T>;

enum class Layout { column_major, row_major, block_cyclic };

/// How a matrix enters a product or a system: A, Aᵀ or Aᴴ.
enum class Op { none, transpose, adjoint };

/// The triangle that holds a Hermitian or triangular matrix. The other one is neither used nor changed.
enum class Uplo { lower, upper };

/// The entries that an entrywise routine touches. A triangle includes the diagonal.
enum class Part { all, lower, upper };

enum class Side { left, right };

/// Whether a triangular matrix has ones on its diagonal, whatever is stored there.
enum class Diag { non_unit, unit };

/// The largest column sum, the largest row sum, the largest modulus, or the root of the sum of squares.
enum class Norm { one, infinity, max, frobenius };

enum class Outcome {
  success,
  not_positive_definite,
  singular,
  /// An input holds NaN or infinity in row or column `info`, or a result overflows there.
  not_finite,
  b_not_positive_definite,  ///< of a generalized eigenproblem; `info` is n plus the column at fault
  too_many_eigenvalues,     ///< `info` of them lie in the interval, and the outputs have room for fewer
  rank_deficient,           ///< column `info`, or that row of a wide matrix, depends on the others
  queued,                   ///< not known yet: ask the OnStream
};

/// What the numbers made of a well-formed call. Misuse and lack of resources throw instead.
class [[nodiscard]] Status {
 public:
  Status() = default;
  /// LAPACK's `info` for this outcome is `offset` more than the column.
  Status(Outcome outcome, Index column, Index offset = 0)
      : outcome_(outcome), column_(column), offset_(offset) {}

  bool ok() const { return outcome_ == Outcome::success; }
  Outcome outcome() const { return outcome_; }
  /// LAPACK's `info`: 0, or the column at fault, counted from 1.
  Index info() const { return offset_ + column_; }
  /// The same without an offset.
  Index column() const { return column_; }
  /// The outcome in words, such as "the matrix is singular: pivot 4 is exactly zero".
  std::string message() const;

 private:
  Outcome outcome_ = Outcome::success;
  Index column_ = 0;
  Index offset_ = 0;
};

}  // namespace tegula
#pragma GCC visibility pop
