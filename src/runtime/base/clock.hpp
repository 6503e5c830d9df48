#pragma once

#include <chrono>

namespace tegula::runtime {

using Clock = std::chrono::steady_clock;

}  // namespace tegula::runtime
