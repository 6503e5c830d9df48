// Leading dimensions whose offsets do not fit in 32 bits.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(LeadingDimension);

constexpr Index order = 3;
constexpr Index above_2_30 = (Index{1} << 30) + 1;
constexpr Index above_2_31 = (Index{1} << 31) + 1;

/// Only the pages that are touched take memory.
std::shared_ptr<void> map_lazily(std::size_t bytes) {
  void* data =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return {data, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

/// The bytes of three lines, each with one of A, then one of B, then one of C.
template <Scalar T>
std::size_t extent(Index ld) {
  return static_cast<std::size_t>((order - 1) * ld + 3 * order) * sizeof(T);
}

template <Scalar T>
void store(const Dense& values, MatrixView<T> view, Memory memory) {
  for (Index j = 0; j < order; ++j) {
    for (Index i = 0; i < order; ++i) {
      const T value = Number{values(i, j)};
      copy_bytes(&view(i, j), &value, sizeof(T), memory);
    }
  }
}

template <Scalar T>
Dense load(MatrixView<T> view, Memory memory) {
  Dense values(order, order);
  for (Index j = 0; j < order; ++j) {
    for (Index i = 0; i < order; ++i) {
      T value;
      copy_bytes(&value, &view(i, j), sizeof(T), memory);
      values(i, j) = value;
    }
  }
  return values;
}

template <Scalar T>
void check_routines(Trial& trial, T* data, Index ld, Memory memory) {
  const Precision precision = trial.precision();
  const Layout layout = trial.cycle({Layout::column_major, Layout::row_major});
  const MatrixView<T> a(data, order, order, ld, layout);
  const MatrixView<T> b(data + order, order, order, ld, layout);
  const MatrixView<T> c(data + 2 * order, order, order, ld, layout);
  const Dense definite = trial.positive_definite(order);
  const Dense general = trial.matrix(order, order);
  const Dense rhs = trial.matrix(order, order);

  store(definite, a, memory);
  store(rhs, b, memory);
  EXPECT_EQ(posv(trial.pick({Uplo::lower, Uplo::upper}), a, b).info(), 0);
  EXPECT_LT(solve_ratio(precision, definite, load(b, memory), rhs), threshold) << "posv";

  std::array<Index, order> pivots{};
  store(general, a, memory);
  store(rhs, b, memory);
  EXPECT_EQ(gesv(a, pivots, b).info(), 0);
  EXPECT_LT(solve_ratio(precision, general, load(b, memory), rhs), threshold) << "gesv";

  EXPECT_EQ(getri(a, pivots).info(), 0);
  EXPECT_LT(inverse_ratio(precision, general, load(a, memory)), threshold) << "getri";

  store(general, c, memory);
  tegula::copy(c, a);
  tegula::fill(0, 2, b);
  gemm(Op::none, Op::none, 1, a, b, -1, c);
  EXPECT_EQ(norm_of(load(c, memory) - general), 0) << "copy, fill and gemm";
  EXPECT_NEAR(norm(Norm::one, c) / norm_of(general), 1, threshold * epsilon(precision));
}

std::function<void(Trial&)> on_the_host(Index ld) {
  return [ld](Trial& trial) {
    with_type(trial.precision(), [&]<class T>(T) {
      check_routines(trial, static_cast<T*>(map_lazily(extent<T>(ld)).get()), ld, Memory::pageable);
    });
  };
}

std::vector<Size> tiles() { return repeated(2, {{order}, {order, 1}, {order, 2}, {order, 8}}); }

TEST_P(LeadingDimension, MayExceed2To30) { sweep(tiles(), on_the_host(above_2_30)); }
TEST_P(LeadingDimension, MayExceed2To31) { sweep(tiles(), on_the_host(above_2_31)); }

TEST_P(LeadingDimension, MayBeHugeInDeviceMemory) {
  TEGULA_REQUIRE_GPU();
  with_type(GetParam(), []<class T>(T) {
    // Device memory is not mapped lazily, so take the same 4 GiB between columns in every precision.
    const Index ld = (Index{1} << 32) / static_cast<Index>(sizeof(T)) + 1;
    if (machine().devices[0].free_bytes < extent<T>(ld) + (1U << 30U))
      GTEST_SKIP() << "needs 9 GiB on the GPU";
    const Buffer buffer(extent<T>(ld), Memory::device, gpus()[0]);
    sweep(tiles(), [&](Trial& trial) {
      check_routines(trial, reinterpret_cast<T*>(buffer.data()), ld, Memory::device);
    });
  });
}

}  // namespace
}  // namespace tegula::test
