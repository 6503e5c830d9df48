// What each routine does when its graph would be absurd, and when the host's memory runs out.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <new>

#include "testing/support/trial.hpp"

namespace {

/// If it is positive, this thread's allocation of that number fails.
thread_local long allocations_to_failure = 0;

}  // namespace

void* operator new(std::size_t bytes) {
  const bool fails = allocations_to_failure == 1;
  if (allocations_to_failure > 0) --allocations_to_failure;
  void* const block = fails ? nullptr : std::malloc(std::max<std::size_t>(bytes, 1));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(std::max<std::size_t>(bytes, 1));
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

namespace tegula::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Three positive definite matrices of order n, and the vectors that go with them.
struct Arrays {
  explicit Arrays(Index order) : n(order), entries(3 * n * n + 3 * n, 0.25), pivots(n, n) {
    for (Index i = 0; i < n; ++i) a(i, i) = b(i, i) = c(i, i) = static_cast<double>(i + 1);
  }

  Index n;
  std::vector<double> entries;
  std::vector<Index> pivots;
  MatrixView<double> a{entries.data(), n, n};
  MatrixView<double> b{entries.data() + n * n, n, n};
  MatrixView<double> c{entries.data() + 2 * n * n, n, n};
  std::span<double> d = std::span(entries).subspan(3 * n * n, n);
  std::span<double> e = std::span(entries).subspan(3 * n * n + n, n);
  std::span<double> tau = std::span(entries).last(n);
};

void ignore(const auto& /*result*/) {}

const std::map<std::string, void (*)(Arrays&)>& calls() {
  constexpr Uplo lower = Uplo::lower;
  constexpr Side left = Side::left;
  constexpr Op none = Op::none;
  static const std::map<std::string, void (*)(Arrays&)> all = {
      {"potrf", [](Arrays& x) { ignore(potrf(lower, x.a)); }},
      {"potrs", [](Arrays& x) { potrs(lower, x.a, x.b); }},
      {"posv", [](Arrays& x) { ignore(posv(lower, x.a, x.b)); }},
      {"potri", [](Arrays& x) { ignore(potri(lower, x.a)); }},
      {"pocon", [](Arrays& x) { ignore(pocon(lower, x.a, 1)); }},
      {"getrf", [](Arrays& x) { ignore(getrf(x.a, x.pivots)); }},
      {"getrs", [](Arrays& x) { getrs(none, x.a, x.pivots, x.b); }},
      {"gesv", [](Arrays& x) { ignore(gesv(x.a, x.pivots, x.b)); }},
      {"getri", [](Arrays& x) { ignore(getri(x.a, x.pivots)); }},
      {"gecon", [](Arrays& x) { ignore(gecon(Norm::one, x.a, 1)); }},
      {"gesv_mixed", [](Arrays& x) { ignore(gesv_mixed(x.a, x.pivots, x.b, x.c)); }},
      {"posv_mixed", [](Arrays& x) { ignore(posv_mixed(lower, x.a, x.b, x.c)); }},
      {"geqrf", [](Arrays& x) { geqrf(x.a, x.tau); }},
      {"unmqr", [](Arrays& x) { unmqr(left, none, x.a, x.tau, x.c); }},
      {"ungqr", [](Arrays& x) { ungqr(x.n, x.a, x.tau); }},
      {"gels", [](Arrays& x) { ignore(gels(none, x.a, x.b)); }},
      {"gesvd", [](Arrays& x) { ignore(gesvd(x.a, x.d, x.b, x.c)); }},
      {"heevd", [](Arrays& x) { ignore(heevd(lower, x.a, x.d)); }},
      {"hegvd", [](Arrays& x) { ignore(hegvd(Pencil::ax_bx, lower, x.a, x.b, x.d, x.c)); }},
      {"hegst", [](Arrays& x) { hegst(Pencil::ax_bx, lower, x.a, x.b); }},
      {"hetrd", [](Arrays& x) { ignore(hetrd(lower, x.a, x.d, x.e, x.tau)); }},
      {"hetrd_2stage", [](Arrays& x) { ignore(hetrd_2stage(lower, x.a, x.d, x.e)); }},
      {"unmtr", [](Arrays& x) { unmtr(left, lower, none, x.a, x.tau, x.c); }},
      {"ungtr", [](Arrays& x) { ungtr(lower, x.a, x.tau); }},
      {"gemm", [](Arrays& x) { gemm(none, none, 1, x.a, x.b, 1, x.c); }},
      {"hemm", [](Arrays& x) { hemm(left, lower, 1, x.a, x.b, 1, x.c); }},
      {"herk", [](Arrays& x) { herk(lower, none, 1, x.a, 1, x.c); }},
      {"her2k", [](Arrays& x) { her2k(lower, none, 1, x.a, x.b, 1, x.c); }},
      {"trsm", [](Arrays& x) { trsm(left, lower, none, Diag::unit, 1, x.a, x.b); }},
      {"trmm", [](Arrays& x) { trmm(left, lower, none, Diag::unit, 1, x.a, x.b); }},
      {"copy", [](Arrays& x) { tegula::copy(x.a, x.b); }},
      {"fill", [](Arrays& x) { tegula::fill(1, 2, x.a); }},
      {"norm", [](Arrays& x) { ignore(norm(Norm::one, x.a)); }},
      {"hermitian_norm", [](Arrays& x) { ignore(hermitian_norm(Norm::one, lower, x.a)); }},
  };
  return all;
}

/// The message of the prompt refusal.
std::string refusal(const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  try {
    call();
  } catch (const InvalidArgument& error) {
    EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(5));
    return error.what();
  }
  return "accepted";
}

auto names_sizes(const std::string& routine) {
  return AllOf(HasSubstr(routine + ": argument 'tile' is 2,"), HasSubstr("a tile size of 256 would do"));
}

TEST(TinyTiles, AreRefusedBeforeAnythingChanges) {
  const ScopedTile tile(2);
  start();
  Arrays x(2000);
  for (const auto& [name, call] : calls())
    EXPECT_THAT(refusal([&, call = call] { call(x); }), names_sizes(name));
  const Arrays fresh(x.n);
  EXPECT_TRUE(x.entries == fresh.entries && x.pivots == fresh.pivots);
}

TEST(TinyTiles, OfAnyTileMatrixAreRefused) {
  Arrays x(2000);
  TileMatrix<double> fine(x.a, 2);
  TileMatrix<double> coarse(x.b, 500);
  TileMatrix<double> result(x.c, 500);
  EXPECT_THAT(refusal([&] { ignore(potrf(Uplo::lower, fine)); }), names_sizes("potrf"));
  EXPECT_THAT(refusal([&] { gemm(Op::none, Op::none, 1, coarse, fine, 0, result); }), names_sizes("gemm"));

  // The option cuts the eigensolver's own copy.
  TileMatrix<double> w(x.d);
  const ScopedTile tile(2);
  EXPECT_THAT(refusal([&] { ignore(heevd(Uplo::lower, coarse, w)); }), names_sizes("heevd"));
}

TEST(TinyTiles, OfNarrowCyclicBlocksAreRefused) {
  Arrays x(2000);
  const std::vector<double*> parts = {x.a.data(), x.b.data()};
  const auto spread = MatrixView<double>::block_cyclic(parts, x.n, x.n, 1, x.n);
  EXPECT_THAT(refusal([&] { ignore(getrf(spread, x.pivots)); }),
              AllOf(HasSubstr("'a' has blocks of 1 columns"), HasSubstr("a width of 256 would do")));
}

// These are small enough to run in the calling thread, unless the environment sends them to the workers.
TEST(FailedAllocation, IsOutOfMemory) {
  if (options().tile || options().cpus == 0) GTEST_SKIP() << "needs calls that stay in this thread";
  for (const auto& [name, call] : calls()) {
    Index failures = 0;
    for (long number = 1;; number += 1 + number / 16) {
      Arrays x(4);
      allocations_to_failure = number;
      try {
        call(x);
      } catch (const OutOfMemory&) {
        ++failures;
      }
      if (std::exchange(allocations_to_failure, 0) > 0) break;
    }
    EXPECT_GT(failures, 0) << name;
  }
}

}  // namespace
}  // namespace tegula::test
