// What one task does with some members of a stack. They all go through an algorithm in lockstep, in work
// arrays of one size; lockstep.hpp explains how, and routines.hpp has the list of algorithms.
#pragma once

#include <array>
#include <limits>

#include "kernels/core/primitives.hpp"

namespace tegula::kernels::stacks {

/// The systems come first, and the reductions last.
enum class Routine {
  potrf,
  potrs,
  posv,
  potri,
  getrf,
  getrs,
  gesv,
  getri,
  trsm,
  geqrf,
  ungqr,
  gels,
  gesvd,
  heevd,
  hegvd,
};

/// One of the caller's matrices.
struct Member {
  Index address = 0;  ///< in bytes, from its operand's `base`
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;
  bool is_row_major = false;
};

/// The members of one argument.
struct Operand {
  Index base = 0;
  /// Member k is list[k], or without a list the first one, k strides further on.
  const Member* list = nullptr;
  Member first = {};
  Index stride = 0;  ///< in bytes
  /// The largest size among the members. Smaller ones are padded to it in the work arrays.
  int rows = 0;
  int cols = 0;
  Orientation orientation = {};

  Operand turned(Orientation turn) const {
    Operand other = *this;
    other.orientation = orientation ^ turn;
    if (turn.transposed) std::swap(other.rows, other.cols);
    return other;
  }
};

/// A routine, with those of its arguments that are no arrays.
struct Request {
  Routine routine = Routine::potrf;
  Uplo uplo = Uplo::lower;
  Op op = Op::none;
  Side side = Side::left;
  Diag diag = Diag::non_unit;
  std::complex<double> alpha = 1;
  int pencil = 1;        ///< LAPACK's `itype`
  int first_value = 0;   ///< the number of the first eigenvalue that is wanted
  double tolerance = 0;  ///< of gels: up to this least singular value, A is rank deficient
  double suspicion = 0;  ///< and up to this it may be
};

inline constexpr std::size_t most_operands = 4;

/// A member's `info` if it has been left as it was, for the routine on one matrix. That has the tests and
/// methods for rare cases.
inline constexpr Index unsolved = std::numeric_limits<Index>::max();

struct Job {
  Request request;
  /// In the order of the routine's arguments. One that is absent has no entries.
  std::array<Operand, most_operands> operands = {};
  Index count = 0;
  /// For each member: 0, or the column at fault, or minus one that is not finite.
  Index* info = nullptr;
};

template <Scalar T>
void run(Cpu& worker, const Job& job);
template <Scalar T>
void run(Cuda& worker, const Job& job);

/// The size of one member's work arrays. Only the request and the operands' largest sizes count.
template <Scalar T>
Index work_bytes(const Job& job, bool on_gpu);

}  // namespace tegula::kernels::stacks
