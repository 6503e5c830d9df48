// The routines that the benchmark, the tuner and the simulator know. A new one is a file in routines/, a row
// in routines.cpp, and a function of each peer (peer.hpp).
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
  std::function<std::unique_ptr<Problem<T>>(ProblemSpec)> make;
  bool takes_stacks = false;
  bool can_be_simulated = true;  ///< false if the matrix's entries decide which tasks run

  bool rectangular() const { return flags == Flags::rows || flags == Flags::svd; }
  bool has_vectors() const { return flags != Flags::none && flags != Flags::rows; }
  bool stackable() const { return takes_stacks; }
  bool has_eigen_options() const { return flags == Flags::eigen; }
};

/// Only d and z have the mixed solvers.
template <Scalar T>
std::vector<Routine<T>> routines();

/// The names of those that `wanted` accepts.
std::vector<std::string> routine_names(const std::function<bool(const Routine<double>&)>& wanted);

/// Throws BadInput for an unknown name.
template <Scalar T>
Routine<T> find_routine(const std::string& name);

}  // namespace tegula::cli
