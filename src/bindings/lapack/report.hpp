// With TEGULA_REPORT=1, the calls are counted, and listed on standard error when the process exits.
#pragma once

#include <chrono>

#include "src/bindings/lapack/verdict.hpp"
#include "tegula/types.hpp"

namespace tegula::lapack {

/// `routine` must last as long as the process. It takes no lock, and throws nothing.
void record(const char* routine, Verdict verdict, Index order, std::chrono::nanoseconds time);

}  // namespace tegula::lapack
