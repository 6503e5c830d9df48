// The routines that the benchmark knows. A new one is a file in routines/ and a row in routines.cpp.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/cli/bench/problem.hpp"

namespace tegula::cli {

template <Scalar T>
struct Routine {
  std::string name;
  bool rectangular = false;  ///< whether it takes -m
  int m_by_n_matrices = 0;   ///< with the next, the memory that it needs
  int n_by_n_matrices = 0;
  std::function<std::unique_ptr<Problem<T>>(Shape)> make;
};

/// The same list in every precision.
template <Scalar T>
std::vector<Routine<T>> routines();

/// Throws BadInput for an unknown name.
template <Scalar T>
Routine<T> find_routine(const std::string& name);

}  // namespace tegula::cli
