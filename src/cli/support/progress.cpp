#include "src/cli/support/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "src/cli/support/stopwatch.hpp"

namespace tegula::cli {
namespace {

/// Sleeps, and returns false as soon as a stop is requested.
bool rest(const std::stop_token& stop, std::chrono::milliseconds time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

void paint(std::FILE* stream, const std::string& text) {
  // A terminal that has gone away is no reason to stop the work.
  (void)std::fputs(("\r" + text + "\033[K").c_str(), stream);
  (void)std::fflush(stream);
}

}  // namespace

Progress::Progress(std::string label, Fraction fraction, std::FILE* stream, std::chrono::milliseconds delay) {
  if (isatty(fileno(stream)) == 0) return;
  painter_ = std::jthread(
      [label = std::move(label), fraction = std::move(fraction), stream, delay](const std::stop_token& stop) {
        const Stopwatch clock;
        if (!rest(stop, delay)) return;
        do {
          const std::optional<double> done = fraction ? fraction() : std::nullopt;
          const std::string part = done ? fmt::format("{:.0f}%, ", 100 * std::clamp(*done, 0.0, 1.0)) : "";
          paint(stream, fmt::format("{}: {}{:.0f} s", label, part, clock.seconds()));
        } while (rest(stop, std::chrono::milliseconds(200)));
        paint(stream, "");
      });
}

}  // namespace tegula::cli
