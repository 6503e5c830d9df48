// Timing and checking one problem.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {

struct Protocol {
  int repeat = 3;
  std::optional<CheckMethod> check;
  bool on_gpu = false;       ///< whether there is a current device to wait for
  double long_seconds = 2;   ///< beside a call that takes longer, what a warm-up saves is lost in the noise
  double least_seconds = 0;  ///< a series goes on until it has lasted so long, or has `most_repeats` calls
  int most_repeats = 101;
};

struct Measurement {
  std::string failure;  ///< empty if the routine succeeded and passed its check
  double seconds = 0;
  double first_seconds = 0;
  std::vector<double> repetitions;  ///< the seconds of each timed call
  double flops = 0;
  std::optional<double> error;
  std::vector<double> unproven;   ///< what is left for confirm() to check
  std::vector<StageTime> stages;  ///< of the call with the median time
  std::optional<MixedStatus> refinement;
  std::map<std::string, Index> tasks;
  std::size_t gpu_extra_bytes = 0;
  std::optional<std::string> peer;
  std::optional<std::string> peer_version;
  std::optional<SvdRoutine> peer_routine;
  std::optional<std::string> peer_call;  ///< for a stack
  std::optional<double> peer_seconds;
};

/// A warm-up and `repeat` timed calls; the check is of the last one. A failed call ends the series.
template <Scalar T>
Measurement measure(Problem<T>& problem, const Protocol& protocol);

/// The peer's median time, taken in the same way, but a long first call counts as one of the timed ones.
template <Scalar T>
double measure_peer(Problem<T>& problem, Peer<T>& peer, const Protocol& protocol);

/// Completes the check of values that came without all the vectors. They are compared with the peer's if it
/// has a time, for the problem then holds its result; otherwise with the problem's reference.
template <Scalar T>
void confirm(Problem<T>& problem, const Protocol& protocol, Measurement& result);

}  // namespace tegula::cli
