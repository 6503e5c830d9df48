// The routines that the benchmark knows. A new one is a file in routines/ and a row in routines.cpp.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "src/cli/support/footprint.hpp"

namespace tegula::cli {

/// The flags that a routine takes beyond those of all.
enum class Flags {
  none,
  rows,         ///< -m
  values_only,  ///< --values-only
  eigen,        ///< --values-only, --index and --stages
  svd           ///< -m, --values-only and --peer-routine
};

template <Scalar T>
struct Routine {
  std::string name;
  Flags flags = Flags::none;
  Footprint arguments;
  Footprint workspace;  ///< the library's own, which lies on the host if there is no GPU
  std::function<std::unique_ptr<Problem<T>>(Shape)> make;

  bool rectangular() const { return flags == Flags::rows || flags == Flags::svd; }
};

/// Only d and z have the mixed solvers.
template <Scalar T>
std::vector<Routine<T>> routines();

/// Throws BadInput for an unknown name.
template <Scalar T>
Routine<T> find_routine(const std::string& name);

}  // namespace tegula::cli
