// OnStream, MemoryQuery and the program's allocator. The drivers' tests check the numbers of queued calls.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <starpu.h>

#include <array>
#include <chrono>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(OnStreamOnTheHost, CallsRunAsUsualAndReportTheirStatus) {
  std::array a{4.0, 2.0, 2.0, 1.0};
  const OnStream scope(nullptr);
  EXPECT_THROW(static_cast<void>(scope.status()), Error);
  EXPECT_EQ(potrf(Uplo::lower, MatrixView(a.data(), 2, 2)).info(), 2);
  Pending<Status> failed = scope.status();
  tegula::fill(0, 1, MatrixView(a.data(), 2, 2));
  EXPECT_TRUE(failed.is_ready());
  EXPECT_EQ(failed.get().outcome(), Outcome::not_positive_definite);
  EXPECT_TRUE(scope.status().get().ok());

  // An earlier success must not pass for the status of a call that gives the scope none.
  TileMatrix tiles(MatrixView(a.data(), 2, 2));
  EXPECT_TRUE(potrf(Uplo::lower, tiles).get().ok());
  tiles.wait();
  EXPECT_THROW(static_cast<void>(scope.status()), Error);
  tegula::fill(0, 1, MatrixView(a.data(), 2, 2));
  EXPECT_THROW(static_cast<void>(potrf(Uplo::lower, StackView<double>(MatrixView(a.data(), 2, 1), 1, 2))),
               InvalidArgument);
  EXPECT_THROW(static_cast<void>(scope.status()), Error);
}

TEST(OnStreamOnTheHost, InfoHasAnEntryForEachMember) {
  std::array a{1.0, -1.0, not_a_number};
  std::array w{0.0, 0.0, 0.0};
  std::array<Index, 4> info{9, 9, 9, 9};
  const StackView<double> stack(MatrixView(a.data(), 1, 1), 3, 1);
  const OnStream scope(nullptr, {.info = info});
  static_cast<void>(heevd(Uplo::lower, StackView<const double>(stack),
                          StackView<double>(MatrixView(w.data(), 1, 1), 3, 1)));
  EXPECT_THAT(info, ElementsAre(0, 0, -1, 9));
  static_cast<void>(potrf(Uplo::lower, stack));
  EXPECT_THAT(info, ElementsAre(0, 1, 1, 9));
  EXPECT_THAT([&] { static_cast<void>(scope.status()); }, ThrowsMessage<Error>(HasSubstr("info")));

  const OnStream cramped(nullptr, {.info = std::span(info).first(2)});
  EXPECT_THAT([&] { static_cast<void>(potrf(Uplo::lower, stack)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("has 2 entries, but needs 3")));
}

TEST(OnStreamOnTheHost, QueryTouchesNothing) {
  std::array a{4.0};
  const MemoryQuery query;
  EXPECT_THAT([&] { static_cast<void>(potrf(Uplo::lower, MatrixView(a.data(), 1, 1))); },
              ThrowsMessage<Error>(HasSubstr("one CUDA device")));
  EXPECT_THROW(static_cast<void>(potrf(Uplo::lower, StackView<double>(MatrixView(a.data(), 1, 1), 1, 1))),
               Error);
  EXPECT_THAT(a, ElementsAre(4));
}

TEST(OnStreamOnTheHost, AllocatorNeedsBothFunctions) {
  EXPECT_THROW(set_allocator(Allocator{}), InvalidArgument);
  EXPECT_THROW(OnStream(nullptr, {.allocator = Allocator{}}), InvalidArgument);
  EXPECT_TRUE(solves());
}

TEST(OnStreamOnTheHost, PendingOfTileMatricesCanBePolled) {
  PlacedMatrix array(Precision::d, Random(Precision::d, 1).positive_definite(64));
  TileMatrix a(array.view<double>(), 8);
  Pending<Status> factored = potrf(Uplo::lower, a);
  while (!factored.is_ready()) std::this_thread::yield();
  EXPECT_TRUE(factored.get().ok());
  EXPECT_TRUE(factored.is_ready());
}

#if TEGULA_WITH_CUDA

/// Holds up a stream while it lives. It gives way after a while, so that a call that waits cannot hang the
/// test.
class Blockade {
 public:
  explicit Blockade(cudaStream_t stream) : stream_(stream) {
    const auto block = [](void* self) {
      static_cast<Blockade*>(self)->ended_.wait_for(std::chrono::seconds(3));
    };
    check_cuda(cudaLaunchHostFunc(stream, block, this));
  }
  Blockade(const Blockade&) = delete;
  Blockade& operator=(const Blockade&) = delete;
  ~Blockade() {
    end_.set_value();
    cudaStreamSynchronize(stream_);
  }

 private:
  cudaStream_t stream_;
  std::promise<void> end_;
  std::future<void> ended_ = end_.get_future();
};

/// CUDA's own allocator, with a count. Its blocks are full of NaN.
class Ledger {
 public:
  Allocator allocator() {
    const auto allocate = [this](std::size_t bytes, int /*device*/, Stream stream) {
      void* block = nullptr;
      check_cuda(cudaMallocAsync(&block, bytes, stream));
      check_cuda(cudaMemsetAsync(block, 0xff, bytes, stream));
      const std::scoped_lock lock(mutex_);
      most = std::max(most, held += bytes);
      return block;
    };
    const auto release = [this](void* block, std::size_t bytes, int /*device*/, Stream stream) {
      cudaFreeAsync(block, stream);
      const std::scoped_lock lock(mutex_);
      held -= bytes;
    };
    return {allocate, release};
  }

  std::size_t held = 0;
  std::size_t most = 0;

 private:
  std::mutex mutex_;
};

class OnStreamOnAGpu : public ::testing::Test {
 protected:
  static constexpr Index n = 300;
  static constexpr Index count = 5;

  void SetUp() override {
    TEGULA_REQUIRE_GPU();
    check_cuda(cudaSetDevice(gpus()[0]));
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  void TearDown() override {
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  static Placement on_gpu() { return {Memory::device, gpus()[0]}; }
  static PlacedMatrix operand(const Dense& values) {
    PlacedMatrix placed(Precision::d, values, on_gpu());
    check_cuda(cudaDeviceSynchronize());
    return placed;
  }

  /// Calls check(name, call, whether it may wait) for many routines. Each call leaves the arrays fit for the
  /// next.
  void for_each_routine(const std::function<void(const char*, const std::function<void()>&, bool)>& check) {
    PlacedMatrix source = operand(a_values);
    PlacedMatrix square = operand(a_values);
    PlacedMatrix other = operand(a_values);
    PlacedMatrix sides = operand(random.matrix(n, 2));
    Pivots own_pivots(n, on_gpu());
    const MatrixView a = square.view<double>();
    const MatrixView z = other.view<double>();
    const MatrixView b = sides.view<double>();
    const std::span p = own_pivots.view();
    const std::span w(b.data(), n);
    // The blocks along A's diagonal.
    const Index m = n / count;
    const StackView<double> as(a.block(0, 0, m, m), count, m * (n + 1));
    const StackView<double> bs(b.block(0, 0, m, 1), count, m);
    const StackView<Index> ps(MatrixView(p.data(), m, 1), count, m);
    const StackView<double> list(
        {a.block(0, 0, 7, 7), a.block(7, 7, 0, 0), a.block(7, 7, 200, 200), a.block(207, 207, 7, 7)});

    const auto anew = [&](const char* name, const auto& call, bool may_wait = false) {
      check(
          name,
          [&] {
            tegula::copy(source.view<double>(), a);
            tegula::fill(1, 1, b);
            call();
          },
          may_wait);
    };
    const auto drop = [](const auto& /*status*/) {};
    anew("gemm", [&] { gemm(Op::none, Op::none, 1, a, a, 0, z); });
    anew("posv", [&] { drop(posv(Uplo::lower, a, b)); });
    anew("potri", [&] { drop(potrf(Uplo::upper, a)), drop(potri(Uplo::upper, a)); });
    anew("getrs", [&] { drop(gesv(a, p, b)), getrs(Op::adjoint, a, p, b); });
    anew("getri", [&] { drop(getrf(a, p)), drop(getri(a, p)); });
    anew("ungqr", [&] { geqrf(a, w), ungqr(n, a, w); });
    anew("gels", [&] { drop(gels(Op::none, a.block(0, 0, n, 50), b)); });
    anew("eigenvalues", [&] { drop(heevd(Uplo::lower, MatrixView<const double>(a), w)); });
    anew("singular values", [&] { drop(gesvd(MatrixView<const double>(a), w)); });
    anew(
        "eigenvectors", [&] { drop(heevd(Uplo::lower, a, w, z)); }, true);
    anew("posv on a stack", [&] { drop(posv(Uplo::lower, as, bs)); });
    anew("getrs on a stack",
         [&] { drop(getrf(as, ps)), getrs(Op::none, as, StackView<const Index>(ps), bs); });
    anew("potrf on a list", [&] { drop(potrf(Uplo::lower, list)); });
    anew(
        "heevd on a stack", [&] { drop(heevd(Uplo::lower, as, bs, as)); }, true);
    check_cuda(cudaDeviceSynchronize());
  }

  cudaStream_t stream = nullptr;
  Random random{Precision::d, 4};
  Dense a_values = random.positive_definite(n);
};

TEST_F(OnStreamOnAGpu, CallsReturnWhileTheStreamIsHeldUp) {
  for (const std::optional<Index> size : {std::optional<Index>(), std::optional<Index>(150)}) {
    const ScopedTile tile(size);
    for_each_routine([&](const char* name, const auto& call, bool may_wait) {
      SCOPED_TRACE(name);
      const OnStream scope(stream);
      // Loading a kernel waits for the whole device.
      for (int round = 0; round < 2; ++round) call();
      EXPECT_TRUE(scope.status().get().ok());
      if (may_wait) return;
      std::optional<Blockade> blockade(stream);
      call();
      Pending<Status> status = scope.status();
      EXPECT_FALSE(status.is_ready());
      blockade.reset();
      EXPECT_TRUE(status.is_ready());
      EXPECT_TRUE(status.get().ok());
    });
  }
}

TEST_F(OnStreamOnAGpu, CallsTakeWhatTheQuerySaysAndGiveItBack) {
  for_each_routine([&](const char* name, const auto& call, bool /*may_wait*/) {
    SCOPED_TRACE(name);
    std::optional<MemoryQuery> query(std::in_place);
    call();
    const std::size_t bytes = query->bytes();
    query.reset();

    Ledger ledger;
    release_memory();
    const OnStream scope(stream, {.allocator = ledger.allocator()});
    call();
    EXPECT_TRUE(scope.status().get().ok());
    EXPECT_EQ(ledger.most, bytes);
    EXPECT_EQ(ledger.held, 0);
    EXPECT_EQ(statistics().gpu_bytes, 0);
  });
}

TEST_F(OnStreamOnAGpu, QueryAndRefusalChangeNothing) {
  PlacedMatrix a = operand(a_values);
  {
    const MemoryQuery query;
    EXPECT_EQ(potrf(Uplo::lower, a.view<double>()).outcome(), Outcome::queued);
    EXPECT_GT(query.bytes(), 0);
  }
  const Allocator full{[](auto...) { return nullptr; }, [](auto...) {}};
  const OnStream scope(stream, {.allocator = full});
  EXPECT_THROW(static_cast<void>(potrf(Uplo::lower, a.view<double>())), OutOfMemory);
  check_cuda(cudaDeviceSynchronize());
  EXPECT_TRUE(a.unchanged());
}

TEST_F(OnStreamOnAGpu, StatusesStayOnTheDevice) {
  // Two members of this order are too few for a chunk, so each gets a call of its own.
  for (const Index order : {Index{20}, Index{1100}}) {
    Dense both(order, 2 * order);
    for (Index j = 0; j < 2 * order; ++j) both(j % order, j) = j == order + 6 ? -1 : 1;
    PlacedMatrix a = operand(both);
    Pivots info(std::vector<Index>{9, 9, 9}, on_gpu());
    check_cuda(cudaDeviceSynchronize());
    const OnStream scope(stream, {.info = info.view()});
    const StackView<double> stack(a.view<double>().block(0, 0, order, order), 2, order * order);
    EXPECT_EQ(potrf(Uplo::lower, stack)[1].outcome(), Outcome::queued);
    check_cuda(cudaStreamSynchronize(stream));
    EXPECT_THAT(info.read(), ElementsAre(0, 7, 9));
  }
}

TEST_F(OnStreamOnAGpu, StrayPivotsAreReportedAndNeverFollowed) {
  for (const Index order : {Index{5}, n}) {
    PlacedMatrix a = operand(Dense::identity(order));
    PlacedMatrix b = operand(Dense(order, 1, 1));
    std::vector<Index> values(order, order);
    values[3] = Index{1} << 32 | 1;
    Pivots pivots(values, on_gpu());
    check_cuda(cudaDeviceSynchronize());
    const OnStream scope(stream);
    const auto refusal = ThrowsMessage<InvalidArgument>(HasSubstr("index 3"));
    getrs(Op::none, a.view<double>(), pivots.view(), b.view<double>());
    EXPECT_THAT([&] { static_cast<void>(scope.status().get()); }, refusal);
    getrs(Op::none, StackView<const double>(a.view<double>(), 1, 0),
          StackView<const Index>(MatrixView(pivots.view().data(), order, 1), 1, 0),
          StackView<double>(b.view<double>(), 1, 0));
    EXPECT_THAT([&] { static_cast<void>(scope.status().get()); }, refusal);
  }
}

TEST_F(OnStreamOnAGpu, ThreadsOnTheirOwnStreamsNeedNoWorkers) {
  const ScopedTile tile(32);
  const Dense b_values = random.matrix(n, 1);
  shutdown();
  const auto solve_often = [&] {
    check_cuda(cudaSetDevice(gpus()[0]));
    PlacedMatrix given_a = operand(a_values);
    PlacedMatrix given_b = operand(b_values);
    PlacedMatrix a = operand(a_values);
    PlacedMatrix b = operand(b_values);
    Pivots pivots(n, on_gpu());
    check_cuda(cudaDeviceSynchronize());
    const OnStream scope(cudaStreamPerThread);
    for (int round = 0; round < 20; ++round) {
      tegula::copy(given_a.view<double>(), a.view<double>());
      tegula::copy(given_b.view<double>(), b.view<double>());
      static_cast<void>(gesv(a.view<double>(), pivots.view(), b.view<double>()));
    }
    EXPECT_TRUE(scope.status().get().ok());
    return b.read();
  };
  std::array<std::future<Dense>, 4> solutions;
  for (auto& solution : solutions) solution = std::async(std::launch::async, solve_often);
  for (auto& solution : solutions)
    EXPECT_LT(solve_ratio(Precision::d, a_values, solution.get(), b_values), threshold);
  EXPECT_FALSE(starpu_is_initialized());
  EXPECT_GT(statistics().gpu_bytes, 0);
  release_memory();
  EXPECT_EQ(statistics().gpu_bytes, 0);
}

TEST_F(OnStreamOnAGpu, WorkersTakeTheirTilesFromTheProcessAllocator) {
  Ledger ledger;
  set_allocator(ledger.allocator());
  configure({.tile = 64, .cpus = 0});
  EXPECT_TRUE(solves(n));
  EXPECT_GE(ledger.most, n * n * sizeof(double) / 2);
  EXPECT_EQ(ledger.held, 0);
  configure({});
  set_allocator({});
}

#endif

}  // namespace
}  // namespace tegula::test
