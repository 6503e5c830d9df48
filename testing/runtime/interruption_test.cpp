// Ending a call early.
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

using namespace std::chrono_literals;

/// Makes the next call ask at once.
void let_the_period_pass() { std::this_thread::sleep_for(110ms); }

TEST(Interruption, DropsTheTasksThatHaveNotBegunAndTheNextCallWorks) {
  for (const Memory memory : memory_kinds()) {
    for (const std::optional<Index> size : {std::optional<Index>(), std::optional<Index>(32)}) {
      if (!size && memory == Memory::device) continue;  // a shortcut is over before anyone could ask
      const ScopedTile tile(size);
      Matrix<double> a(200, 200, memory);
      std::vector<double> w(200, -1);
      tegula::fill(1, 4, a.view());
      {
        const Interruptible scope([] { return true; });
        let_the_period_pass();
        EXPECT_THROW(static_cast<void>(heevd(Uplo::lower, a.view(), w)), Interrupted) << name_of(memory);
      }
      EXPECT_TRUE(solves(100, 1, memory));
    }
  }
}

TEST(Interruption, EndsACallWhoseTasksAreRunning) {
  const ScopedTile tile(128);
  // It would take seconds on any workers.
  const Index n = gpus().empty() ? 4000 : 8000;
  Matrix<std::complex<double>> a(n, n);
  Matrix<std::complex<double>> c(n, n);
  tegula::fill(1, 1, a.view());
  reset_statistics();
  {
    const Interruptible scope([] { return finished_tasks() > 0; });
    EXPECT_THROW(gemm(Op::none, Op::none, 1, a.view(), a.view(), 0, c.view()), Interrupted);
  }
  EXPECT_TRUE(solves(300));
}

TEST(Interruption, AsksOnlyItsOwnThreadAndChangesNothingUntilItSaysYes) {
  const ScopedTile tile(32);
  int questions = 0;
  const Interruptible scope([&, own = std::this_thread::get_id()] {
    ++questions;
    return std::this_thread::get_id() != own;
  });
  let_the_period_pass();
  std::thread([] { EXPECT_TRUE(solves(100)); }).join();
  EXPECT_EQ(questions, 0);
  EXPECT_TRUE(solves(100));
  EXPECT_GT(questions, 0);
}

}  // namespace
}  // namespace tegula::test
