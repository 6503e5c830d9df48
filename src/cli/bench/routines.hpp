// The routines that the benchmark knows. A new one is a file in routines/ and a row in routines.cpp.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/cli/bench/problem.hpp"

namespace tegula::cli {

/// The flags that a routine takes beyond those of all.
enum class Flags { none, rows, values_only, eigen };

template <Scalar T>
struct Routine {
  std::string name;
  Flags flags = Flags::none;  ///< -m; --values-only; or that with --index and --stages
  int m_by_n_matrices = 0;    ///< with the next, the memory of its arguments
  int n_by_n_matrices = 0;
  int work_matrices = 0;  ///< the library's own, which lie on the host if there is no GPU
  std::function<std::unique_ptr<Problem<T>>(Shape)> make;

  bool rectangular() const { return flags == Flags::rows; }
};

/// Only d and z have the mixed solvers.
template <Scalar T>
std::vector<Routine<T>> routines();

/// Throws BadInput for an unknown name.
template <Scalar T>
Routine<T> find_routine(const std::string& name);

}  // namespace tegula::cli
