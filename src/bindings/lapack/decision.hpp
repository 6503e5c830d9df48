// Who is to get a call: as the settings force it, or else by the cost model and what is known of the GPU.
#pragma once

#include <atomic>

#include "src/bindings/lapack/own_lapack.hpp"
#include "src/bindings/lapack/verdict.hpp"
#include "src/bindings/lapack/work.hpp"

namespace tegula::lapack {

/// It loads nothing and changes nothing, so a workspace query may ask. Verdict::large holds only for a Tegula
/// that runs already, and so must be confirmed by the next two.
Verdict decide(const Work& work, const OwnRoutine& own, Interface interface);

/// Whether a BLAS call below cost::least_order is neither served nor reported.
bool ignores_small_products();
/// Set once that has been found true, if it cannot change.
inline constinit std::atomic<bool> always_ignores_small_products = false;

/// How many threads may share a long copy. With 1, it is passed on.
int threads_for_copy(Index length, const OwnRoutine& own);

/// Notes what this call would gain. True once the calls so far would have repaid Tegula's start. A program
/// thus loses at most the time of one start against the best choice in hindsight.
bool repays_start(const Work& work, const OwnRoutine& own);

/// Follows the load. Starts Tegula to learn of its GPU, and judges the call again.
Verdict confirm(const Work& work, const OwnRoutine& own);

/// While one lives, calls in other threads expect to share the GPU.
class GpuTurn {
 public:
  GpuTurn();
  GpuTurn(const GpuTurn&) = delete;
  GpuTurn& operator=(const GpuTurn&) = delete;
  ~GpuTurn();
};

}  // namespace tegula::lapack
