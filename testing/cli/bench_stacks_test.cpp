// tegula bench --count
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "src/cli/bench/measure.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/routines.hpp"
#include "tegula/runtime.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using nlohmann::json;

constexpr Index order = 9;
constexpr Protocol once{1, CheckMethod::exact};

std::vector<std::string> stack_routines() { return routine_names(&Routine<double>::stackable); }

ProblemSpec stack_of(Index count, Index m = order, Memory memory = Memory::pageable) {
  return {.m = m, .n = order, .memory = memory, .count = count};
}

/// Calls test(problem) for each routine on square, tall and wide matrices, and with each of its options.
template <Scalar T>
void for_each_problem(Index count, Memory memory, const std::function<void(Problem<T>&)>& test) {
  for (const std::string& name : stack_routines()) {
    const Routine<T> routine = find_routine<T>(name);
    std::vector<ProblemSpec> specs = {stack_of(count, order, memory)};
    if (routine.rectangular()) {
      for (const Index m : {order + 4, order - 4}) specs.push_back(stack_of(count, m, memory));
    }
    if (routine.has_vectors()) specs.emplace_back(stack_of(count, order, memory)).values_only = true;
    if (routine.has_eigen_options())
      specs.emplace_back(stack_of(count, order, memory)).eigen.subset = IndexRange{2, 6};
    for (std::size_t i = 0; i < specs.size(); ++i) {
      SCOPED_TRACE(name + ", case " + std::to_string(i));
      test(*routine.make(specs[i]));
    }
  }
}

/// Our results and the peer's pass the check, and their values agree.
template <Scalar T>
void expect_both_to_pass(Peer<T>& peer, Memory memory, bool on_gpu) {
  for_each_problem<T>(3, memory, [&](Problem<T>& problem) {
    const Protocol protocol{1, CheckMethod::exact, on_gpu};
    Measurement result = measure(problem, protocol);
    result.peer_seconds = measure_peer(problem, peer, protocol);
    EXPECT_LT(problem.error(CheckMethod::exact), ratio_limit) << peer.stack_method();
    confirm(problem, protocol, result);
    EXPECT_EQ(result.failure, "") << peer.stack_method();
  });
}

template <class T>
class StackCheck : public ::testing::Test {
 protected:
  void TearDown() override { shutdown(); }
};
using Scalars = ::testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(StackCheck, Scalars);

TYPED_TEST(StackCheck, PassesEveryRoutineAndLapack) {
  for (const Memory memory : {Memory::pageable, Memory::pinned}) {
    expect_both_to_pass(*lapack_peer<TypeParam>(), memory, false);
  }
}

TYPED_TEST(StackCheck, PassesTheCudaPeerFromEveryMemory) {
  if (machine().cuda_devices().empty()) GTEST_SKIP() << "there is no GPU";
  gpu::use(machine().cuda_devices().front().id);
  for (const Memory memory : {Memory::pageable, Memory::pinned, Memory::device}) {
    expect_both_to_pass(*cuda_peer<TypeParam>(memory, SvdRoutine::gesvd, true), memory, true);
  }
}

// The cores share out the members of the larger stack.
TYPED_TEST(StackCheck, NamesTheOneMemberThatIsWrong) {
  using T = TypeParam;
  for (const std::string& name : stack_routines()) {
    for (const Index count : {3, 70}) {
      const auto problem = find_routine<T>(name).make(stack_of(count));
      measure_peer(*problem, *lapack_peer<T>(), once);
      for (const MatrixView<T>& first : problem->outputs().matrices) {
        if (first.cols() == 0) continue;
        for (const Index member : {Index{0}, count / 2, count - 1}) {
          SCOPED_TRACE(name + ", member " + std::to_string(member));
          T& entry = StackView<T>(first, count)[member](0, 0);
          const T right = entry;
          for (const T wrong : {right * T(1.25) + T(0.25), T(std::numeric_limits<Real<T>>::quiet_NaN())}) {
            entry = wrong;
            for (const CheckMethod method : {CheckMethod::exact, CheckMethod::probe}) {
              EXPECT_FALSE(problem->error(method) < ratio_limit);
              EXPECT_EQ(problem->worst_member(), member);
            }
          }
          entry = right;
        }
      }
      EXPECT_LT(problem->error(CheckMethod::exact), ratio_limit) << name;
    }
  }
}

TYPED_TEST(StackCheck, NamesTheMemberWithAWrongValueByThePeerOrWithout) {
  using T = TypeParam;
  for (const char* name : {"heevd", "hegvd", "gesvd"}) {
    for (const bool by_peer : {false, true}) {
      ProblemSpec spec = stack_of(4);
      spec.values_only = true;
      const auto problem = find_routine<T>(name).make(spec);
      Measurement result = measure(*problem, once);
      ASSERT_EQ(result.unproven.size(), 4 * order);
      result.unproven[3 * order - 1] += 1e-3;
      if (by_peer) result.peer_seconds = measure_peer(*problem, *lapack_peer<T>(), once);
      confirm(*problem, once, result);
      EXPECT_THAT(result.failure, HasSubstr("for matrix 2 of the stack")) << name;
    }
  }
}

TEST(RandomStack, HasMembersThatDifferAndCanBeMadeAgain) {
  const Generator<double> entries(order, order, Structure::hermitian, 1);
  RandomMatrix<double> stack(entries, {}, 5);
  stack.generate();
  const StackView<double> members = stack.stack();
  EXPECT_EQ(members[0](3, 2), entries(3, 2));
  for (Index k = 1; k < members.count(); ++k) {
    EXPECT_EQ(members[k](3, 2), members[k](2, 3));
    EXPECT_EQ(members[k](3, 2), stack.original(k).fetch(2, 1)(3, 0));
    for (Index other = 0; other < k; ++other) EXPECT_NE(members[k](3, 2), members[other](3, 2));
  }
}

class BenchStacks : public ScratchTest {
 protected:
  json line_of(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "bench");
    arguments.insert(arguments.end(), {"--gpus", "0", "--check", "--json"});
    const Finished run = tegula(arguments);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.err, "");
    return json::parse(run.out);
  }
};

TEST_F(BenchStacks, ReportsTheCountTheRateOfAllAndThePeersCall) {
  const json line = line_of({"potrf", "-n", "30", "--count", "7", "--peer", "--repeat", "2"});
  EXPECT_EQ(line.at("count"), 7);
  EXPECT_NEAR(line.at("gflops").get<double>() * line.at("seconds").get<double>() * 1e9, 7 * 9000, 1);
  EXPECT_GT(line.at("error").get<double>(), 0);
  EXPECT_EQ(line.at("peer_call"), "loop of potrf");
  EXPECT_GT(line.at("peer_seconds").get<double>(), 0);
  EXPECT_EQ(line.at("repetitions").size(), 2);

  const Finished run =
      tegula({"bench", "gesvd", "-m", "5", "-n", "3", "--count", "7", "--gpus", "0", "--peer"});
  EXPECT_THAT(run.out, AllOf(HasSubstr("7 of 5x3"), HasSubstr("peer call: loop of gesdd")));
}

TEST_F(BenchStacks, CountsOneMatrixAsOne) {
  const json line = line_of({"potrf", "-n", "4", "--peer"});
  EXPECT_EQ(line.at("count"), 1);
  EXPECT_FALSE(line.contains("peer_call"));
  EXPECT_EQ(line.at("repetitions").size(), 3);
}

TEST_F(BenchStacks, RepeatsAShortCallMoreOften) {
  EXPECT_GT(line_of({"potrf", "-n", "4", "--count", "2"}).at("repetitions").size(), 3);
}

TEST_F(BenchStacks, ChecksEmptyMatricesAndManySmallOnes) {
  for (const std::string& name : stack_routines()) {
    EXPECT_EQ(line_of({name, "-n", "0", "--count", "3", "--peer", "--repeat", "1"}).at("error"), 0) << name;
  }
  EXPECT_GT(line_of({"getrf", "-n", "4", "--count", "100000", "--repeat", "1"}).at("error").get<double>(), 0);
}

TEST_F(BenchStacks, SaysWhatItCannotStack) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"gemm", "--count", "2"},
       "--count is for trsm, potrf, getrf, posv, gesv, heevd, hegvd, geqrf, gels and gesvd"},
      {{"gesv_mixed", "--count", "2"}, "not for gesv_mixed"},
      {{"potrf", "--count", "0"}, "--count: '0'"},
      {{"potrf", "--count", "2", "--where", "cyclic"}, "a stack takes no block-cyclic matrix"},
      {{"heevd", "--count", "2", "--stages", "2"}, "--stages is for one matrix"},
      {{"potrf", "--count", "2000000000"}, "with --count 2000000000 needs"}};
  for (auto [arguments, cause] : cases) {
    arguments.insert(arguments.begin(), {"bench", "-n", "1000"});
    const Finished run = tegula(arguments);
    EXPECT_EQ(run.status, 2) << cause;
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_EQ(run.out, "");
  }
}

}  // namespace
}  // namespace tegula::cli
