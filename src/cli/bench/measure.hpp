// Timing and checking one problem.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "src/cli/bench/problem.hpp"

namespace tegula::cli {

struct Protocol {
  int repeat = 3;
  std::optional<CheckMethod> check;
  bool on_gpu = false;  ///< whether there is a current device to wait for
};

struct Measurement {
  std::string failure;  ///< empty if the routine succeeded and passed its check
  double seconds = 0;
  double first_seconds = 0;
  double flops = 0;
  std::optional<double> error;
  std::map<std::string, Index> tasks;
  std::size_t gpu_extra_bytes = 0;
  std::optional<std::string> peer;
  std::optional<double> peer_seconds;
};

/// A warm-up and `repeat` timed calls; the check is of the last one. A failed call ends the series.
template <Scalar T>
Measurement measure(Problem<T>& problem, const Protocol& protocol);

/// The peer's median time, taken in the same way.
template <Scalar T>
double measure_peer(Problem<T>& problem, Peer<T>& peer, const Protocol& protocol);

}  // namespace tegula::cli
