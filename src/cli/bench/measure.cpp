#include "src/cli/bench/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/support/stopwatch.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

/// Of the times after the warm-up, if there are any.
double median_after_first(std::vector<double> times) {
  if (times.size() > 1) times.erase(times.begin());
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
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
  result.flops = problem.real_flops() * (is_complex<T> ? 4 : 1);
  std::vector<double> times;
  Status status;
  while (std::ssize(times) <= protocol.repeat && status.ok()) {
    reset_statistics();
    times.push_back(time_call(problem, protocol, [&] { status = problem.run(); }));
    const Statistics counted = statistics();
    result.tasks = counted.tasks;
    result.gpu_extra_bytes = std::max(result.gpu_extra_bytes, counted.peak_gpu_bytes);
  }
  result.first_seconds = times.front();
  result.seconds = median_after_first(times);
  if (!status.ok()) {
    result.failure = status.message();
  } else if (protocol.check) {
    const double error = problem.error(*protocol.check);
    result.error = error;
    if (!(error < ratio_limit)) {
      result.failure = fmt::format("the check failed: the error {:.3g} is not below {}", error, ratio_limit);
    }
  }
  return result;
}

template <Scalar T>
double measure_peer(Problem<T>& problem, Peer<T>& peer, const Protocol& protocol) {
  const PeerCall call = problem.prepare(peer);
  std::vector<double> times;
  while (std::ssize(times) <= protocol.repeat) {
    Index info = 0;
    times.push_back(time_call(problem, protocol, [&] { info = call(); }));
    if (info != 0) throw Error(fmt::format("{} returned info = {}", peer.name(), info));
  }
  return median_after_first(times);
}

template Measurement measure(Problem<float>&, const Protocol&);
template Measurement measure(Problem<double>&, const Protocol&);
template Measurement measure(Problem<std::complex<float>>&, const Protocol&);
template Measurement measure(Problem<std::complex<double>>&, const Protocol&);
template double measure_peer(Problem<float>&, Peer<float>&, const Protocol&);
template double measure_peer(Problem<double>&, Peer<double>&, const Protocol&);
template double measure_peer(Problem<std::complex<float>>&, Peer<std::complex<float>>&, const Protocol&);
template double measure_peer(Problem<std::complex<double>>&, Peer<std::complex<double>>&, const Protocol&);

}  // namespace tegula::cli
