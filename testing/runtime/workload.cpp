#include "testing/runtime/workload.hpp"

#include <chrono>
#include <ctime>
#include <thread>
#include <vector>

#if TEGULA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace tegula::test {
namespace {

double ratio_of(const Dense& a, const Dense& x, const Dense& b) {
  Dense product(b.rows(), 1);
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) product(i, 0) += a(i, j) * x(j, 0);
  }
  return difference_ratio(Precision::d, product, b, norm_of(a) * norm_of(x));
}

}  // namespace

::testing::AssertionResult solves(Index n, std::uint64_t seed, Memory memory) {
  Random random(Precision::d, seed);
  const Placement placement{memory, memory == Memory::pageable ? 0 : gpus()[0]};
  for (const bool cholesky : {true, false}) {
    const Dense a = cholesky ? random.positive_definite(n) : random.matrix(n, n);
    const Dense b = random.matrix(n, 1);
    PlacedMatrix factors(Precision::d, a, placement);
    PlacedMatrix x(Precision::d, b, placement);
    std::vector<Index> pivots(static_cast<std::size_t>(n));
    const Status status = cholesky ? posv(Uplo::lower, factors.view<double>(), x.view<double>())
                                   : gesv(factors.view<double>(), pivots, x.view<double>());
    const double ratio = ratio_of(a, x.read(), b);
    if (status.ok() && ratio < threshold) continue;
    return ::testing::AssertionFailure()
           << (cholesky ? "posv" : "gesv") << " with n = " << n << " gives info = " << status.info()
           << " and a residual of " << ratio;
  }
  return ::testing::AssertionSuccess();
}

Index finished_tasks() {
  Index total = 0;
  for (const auto& entry : statistics().tasks) total += entry.second;
  return total;
}

::testing::AssertionResult becomes_idle() {
  constexpr std::chrono::duration<double> nap(0.2);
  double busy_cores = 0;
  for (int attempt = 0; attempt < 15; ++attempt) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(nap);
    busy_cores = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / nap.count();
    if (busy_cores < 0.02) return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "the process keeps " << busy_cores << " cores busy";
}

int visible_gpus() {
#if TEGULA_WITH_CUDA
  int count = 0;
  if (options().gpus != 0 && cudaGetDeviceCount(&count) == cudaSuccess) return count;
#endif
  return 0;
}

}  // namespace tegula::test
