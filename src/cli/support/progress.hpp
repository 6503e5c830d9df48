#pragma once

#include <chrono>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <thread>

namespace tegula::cli {

/// While it lives, keeps one line up to date on a terminal, and then erases it. It shows nothing for short
/// work, or where the stream is no terminal.
class Progress {
 public:
  /// The part that is done, from 0 to 1, if that is known. Another thread calls it.
  using Fraction = std::function<std::optional<double>()>;

  explicit Progress(std::string label, Fraction fraction = {}, std::FILE* stream = stderr,
                    std::chrono::milliseconds delay = std::chrono::seconds(1));

 private:
  std::jthread painter_;
};

}  // namespace tegula::cli
