// Each stage of the eigensolver on a GPU against the same stage on the CPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/runtime/workload.hpp"
#include "testing/support/spectral.hpp"

namespace tegula::test {
namespace {

// Too large to run in the calling thread, and for the batched kernel of divide and conquer alone.
constexpr Index order = 331;

struct Results {
  Reduced one_stage;
  Reduced two_stages;
  Solved bisection;
  Solved divide_and_conquer;
};

struct Case {
  Trial trial;
  Uplo uplo;
  Dense a;
  Dense t;  ///< tridiagonal
  Results cpu = {};
  Results gpu = {};
};

std::vector<Case> cases() {
  std::vector<Case> all;
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    for (const Size& size : {Size{order}, Size{order, order}, Size{order, 100}}) {
      Trial trial(precision, size, 0, all.size());
      trial.keep_to(Memory::pageable);
      const Uplo uplo = trial.pick({Uplo::lower, Uplo::upper});
      const Dense a = trial.hermitian(order);
      const Reduction reduction = lapack_hetrd(uplo, a);
      all.push_back({trial, uplo, a, rounded(precision, tridiagonal(reduction.d, reduction.e))});
    }
  }
  return all;
}

/// A change of workers takes a restart, so all cases run on one kind before any runs on the other.
void on_workers(bool gpu, std::vector<Case>& all, const std::function<void(Case&)>& work) {
  for (Case& each : all) {
    if (::testing::Test::HasFailure()) return;
    const std::optional<Index> tile = each.trial.size().tile;
    configure(gpu ? Options{.tile = tile, .cpus = 0} : Options{.tile = tile, .cpus = 2, .gpus = 0});
    reset_statistics();
    work(each);
    EXPECT_GT(finished_tasks(), 0);
    EXPECT_EQ(statistics().tasks["cpu"], gpu ? 0 : finished_tasks());
    if (!::testing::Test::HasFailure()) continue;
    ADD_FAILURE() << "on the " << (gpu ? "GPU" : "CPU") << " in " << each.trial.precision() << ", "
                  << each.trial.description();
  }
}

Results run_stages(Case& x) {
  return {run_hetrd(x.trial, x.uplo, x.a), run_hetrd_2stage(x.trial, x.uplo, x.a),
          solve(x.trial, {.uplo = x.uplo, .vectors = Vectors::none}, x.t),
          solve(x.trial, {.uplo = x.uplo}, x.t)};
}

/// Applies reflectors that the other kind of worker has made.
void check_products(Case& x, const Results& other) {
  const Dense identity = Dense::identity(order);
  expect_reduction(x.trial.precision(), x.a, other.one_stage,
                   run_unmtr(x.trial, Side::left, x.uplo, Op::none, other.one_stage, identity));
  expect_reduction(x.trial.precision(), x.a, other.two_stages,
                   run_unmtr_2stage(x.trial, Side::left, Op::none, other.two_stages, identity));
}

void compare_reductions(const Case& x, const Reduced& gpu, const Reduced& cpu) {
  ASSERT_TRUE(gpu.status.ok() && cpu.status.ok());
  const Precision precision = x.trial.precision();
  const auto moduli = [](const Dense& e) {
    return column(e.rows(), [&](Index i) { return std::abs(e(i, 0)); });
  };
  expect_same_but_for_rounding(precision, x.a, gpu.d, cpu.d, "d");
  expect_same_but_for_rounding(precision, x.a, moduli(gpu.e), moduli(cpu.e), "|e|");
  // In single precision, rounding decides the sign of a reflector now and then, which changes all later ones.
  if (is_single(precision)) return;
  expect_same_but_for_rounding(precision, x.a, gpu.e, cpu.e, "e");
  expect_same_but_for_rounding(precision, x.a, gpu.tau, cpu.tau, "tau");
  expect_same_but_for_rounding(precision, x.a, gpu.reflectors, cpu.reflectors, "reflectors");
}

/// A vector is as sensitive as its eigenvalue is close to the next.
void compare_vectors(const Case& x, const Solved& gpu, const Solved& cpu) {
  const double error = threshold * epsilon(x.trial.precision()) * norm_of(x.t);
  for (Index j = 0; j < order; ++j) {
    const auto gap_to = [&](Index i) {
      return i < 0 || i == order ? infinity : std::abs(cpu.values(i, 0) - cpu.values(j, 0));
    };
    const Dense ours = gpu.vectors.block(0, j, order, 1);
    const Dense twin = cpu.vectors.block(0, j, order, 1);
    const double sign = std::copysign(1, (adjoint(twin) * ours)(0, 0).real());
    ASSERT_LE(norm_of(ours - sign * twin, Norm::frobenius), error / std::min(gap_to(j - 1), gap_to(j + 1)))
        << "vector " << j;
  }
}

void compare(const Case& x) {
  {
    SCOPED_TRACE("one stage");
    compare_reductions(x, x.gpu.one_stage, x.cpu.one_stage);
  }
  {
    SCOPED_TRACE("two stages");
    compare_reductions(x, x.gpu.two_stages, x.cpu.two_stages);
  }
  for (const auto method : {&Results::bisection, &Results::divide_and_conquer}) {
    SCOPED_TRACE(method == &Results::bisection ? "bisection" : "divide and conquer");
    ASSERT_EQ((x.gpu.*method).status.count(), order);
    ASSERT_EQ((x.cpu.*method).status.count(), order);
    expect_values(x.trial.precision(), (x.gpu.*method).values, (x.cpu.*method).values);
  }
  compare_vectors(x, x.gpu.divide_and_conquer, x.cpu.divide_and_conquer);
}

TEST(Twins, EachStageOfTheEigensolverAgreesWithTheCpu) {
  TEGULA_REQUIRE_GPU();
  const ScopedTile restore({});
  std::vector<Case> all = cases();
  on_workers(false, all, [](Case& x) { x.cpu = run_stages(x); });
  on_workers(true, all, [](Case& x) {
    x.gpu = run_stages(x);
    compare(x);
    check_products(x, x.cpu);
  });
  on_workers(false, all, [](Case& x) { check_products(x, x.gpu); });
}

}  // namespace
}  // namespace tegula::test
