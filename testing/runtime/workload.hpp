// Work for the runtime, and ways to watch it from outside.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "testing/support/trial.hpp"

namespace tegula::test {

/// Solves a seeded system by Cholesky and by LU, in double precision, and checks both. The check uses no
/// BLAS, whose threads and locks would get in the way of tests of threads and of fork().
::testing::AssertionResult solves(Index n = 40, std::uint64_t seed = 1, Memory memory = Memory::pageable);

/// The number of tasks that have finished since the statistics were reset.
Index finished_tasks();

/// Whether the process falls idle within a few seconds. OpenBLAS's threads spin for a moment after a call.
::testing::AssertionResult becomes_idle();

/// The number of CUDA devices, without starting the runtime or making a context. It is 0 if the
/// environment keeps the library off the GPUs.
int visible_gpus();

}  // namespace tegula::test
