#include "src/cli/bench/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/support/stopwatch.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

struct Timing {
  double seconds = 0;
  std::vector<StageTime> stages = {};
};

/// Of the last `count` calls. Of two in the middle, the stages are the faster's.
Timing median_of_last(std::vector<Timing> calls, Index count) {
  calls.erase(calls.begin(), calls.end() - count);
  std::sort(calls.begin(), calls.end(),
            [](const Timing& a, const Timing& b) { return a.seconds < b.seconds; });
  const Timing& lower = calls[(calls.size() - 1) / 2];
  return {(lower.seconds + calls[calls.size() / 2].seconds) / 2, lower.stages};
}

/// Whether a series that began at `clock` and has so many timed calls needs another.
bool needs_more(const Protocol& protocol, Index timed, const Stopwatch& clock) {
  return timed < protocol.repeat ||
         (timed < protocol.most_repeats && clock.seconds() < protocol.least_seconds);
}

/// Adds a test ratio to the verdict. For a stack, it is that of this member.
template <Scalar T>
void judge(Measurement& result, double ratio, const char* what, const Problem<T>& problem, Index member) {
  result.error = worse(result.error.value_or(0), ratio);
  if (result.failure.empty() && !(ratio < ratio_limit)) {
    result.failure = fmt::format("the check failed: {} {:.3g} is not below {}", what, ratio, ratio_limit);
    if (problem.count()) result.failure += fmt::format(", for matrix {} of the stack", member);
  }
}

template <Scalar T, class Call>
double time_call(Problem<T>& problem, const Protocol& protocol, const Call& call) {
  problem.reset();
  if (protocol.on_gpu) gpu::synchronize();
  const Stopwatch clock;
  call();
  return clock.seconds();
}

}  // namespace

template <Scalar T>
Measurement measure(Problem<T>& problem, const Protocol& protocol) {
  Measurement result;
  result.flops =
      problem.real_flops() * (is_complex<T> ? 4 : 1) * static_cast<double>(problem.count().value_or(1));
  std::vector<Timing> calls;
  CallStatus status;
  Stopwatch series;
  while (needs_more(protocol, std::ssize(calls) - 1, series) && status.ok()) {
    reset_statistics();
    const double seconds = time_call(problem, protocol, [&] { status = problem.run(); });
    const Statistics counted = statistics();
    calls.push_back({seconds, counted.stages});
    if (calls.size() == 1) series = {};
    result.tasks = counted.tasks;
    result.gpu_extra_bytes = std::max(result.gpu_extra_bytes, counted.peak_gpu_bytes);
  }
  result.first_seconds = calls.front().seconds;
  for (std::size_t i = 1; i < calls.size(); ++i) result.repetitions.push_back(calls[i].seconds);
  const Timing median = median_of_last(calls, std::max<Index>(1, std::ssize(calls) - 1));
  result.seconds = median.seconds;
  result.stages = median.stages;
  result.refinement = problem.refinement();
  if (!status.ok()) {
    result.failure = status.message();
  } else if (protocol.check) {
    const double error = problem.error(*protocol.check);
    judge(result, error, "the error", problem, problem.worst_member());
    if (result.failure.empty()) result.unproven = problem.unproven_values();
  }
  return result;
}

template <Scalar T>
double measure_peer(Problem<T>& problem, Peer<T>& peer, const Protocol& protocol) {
  const PeerCall call = problem.prepare(peer);
  const auto time_one = [&] {
    Index info = 0;
    const double seconds = time_call(problem, protocol, [&] { info = call(); });
    if (info != 0) throw Error(fmt::format("{} returned info = {}", peer.name(), info));
    return Timing{seconds};
  };
  std::vector<Timing> calls = {time_one()};
  const Index warm_ups = calls.front().seconds > protocol.long_seconds ? 0 : 1;
  const Stopwatch series;
  while (needs_more(protocol, std::ssize(calls) - warm_ups, series)) calls.push_back(time_one());
  peer.finish();
  return median_of_last(calls, std::ssize(calls) - warm_ups).seconds;
}

template <Scalar T>
void confirm(Problem<T>& problem, const Protocol& protocol, Measurement& result) {
  if (!protocol.check || result.unproven.empty()) return;
  // gesvdp may perturb the matrix, so its values prove nothing.
  const bool by_peer = result.peer_seconds && result.peer_routine != SvdRoutine::gesvdp;
  const Reference reference =
      by_peer ? Reference{problem.unproven_values()} : problem.reference(*protocol.check);
  judge(result, reference.error, "in a call with all the vectors, the error", problem,
        problem.worst_member());
  double distance = 0;
  Index farthest = 0;
  for (Index i = 0; i < std::ssize(result.unproven) && !std::isnan(distance); ++i) {
    const double own = std::abs(result.unproven[i] - reference.values[i]);
    if (own <= distance) continue;
    distance = own;
    farthest = i;
  }
  judge(result, test_ratio<T>(distance, 1),
        by_peer ? "against the peer's values, the error" : "the values' error", problem,
        farthest / (std::ssize(result.unproven) / problem.count().value_or(1)));
}

template Measurement measure(Problem<float>&, const Protocol&);
template Measurement measure(Problem<double>&, const Protocol&);
template Measurement measure(Problem<std::complex<float>>&, const Protocol&);
template Measurement measure(Problem<std::complex<double>>&, const Protocol&);
template double measure_peer(Problem<float>&, Peer<float>&, const Protocol&);
template double measure_peer(Problem<double>&, Peer<double>&, const Protocol&);
template double measure_peer(Problem<std::complex<float>>&, Peer<std::complex<float>>&, const Protocol&);
template double measure_peer(Problem<std::complex<double>>&, Peer<std::complex<double>>&, const Protocol&);
template void confirm(Problem<float>&, const Protocol&, Measurement&);
template void confirm(Problem<double>&, const Protocol&, Measurement&);
template void confirm(Problem<std::complex<float>>&, const Protocol&, Measurement&);
template void confirm(Problem<std::complex<double>>&, const Protocol&, Measurement&);

}  // namespace tegula::cli
