#include "src/simulator/routines.hpp"

#include <functional>
#include <map>

#include "src/cli/support/spread_matrix.hpp"
#include "src/cli/support/stopwatch.hpp"
#include "tegula/tegula.hpp"

namespace tegula::simulator {
namespace {

/// Allocates them as a routine asks for them, which takes no simulated time.
class Arrays {
 public:
  explicit Arrays(const Problem& problem) : problem_(problem) {}

  MatrixView<double> square() { return matrix(problem_.n); }
  MatrixView<double> column() { return matrix(1); }
  std::span<Index> pivots() { return pivots_ = std::vector<Index>(problem_.n); }
  std::span<double> values() { return values_ = std::vector<double>(problem_.n); }
  bool values_only() const { return problem_.values_only; }

 private:
  MatrixView<double> matrix(Index cols) {
    const Memory memory = problem_.where == "pinned" ? Memory::pinned : Memory::device;
    const auto block = problem_.where == "cyclic" ? std::optional(problem_.block) : std::nullopt;
    return matrices_.emplace_back(problem_.n, cols, cli::Place{memory, block}).view();
  }

  const Problem& problem_;
  std::vector<cli::SpreadMatrix<double>> matrices_;
  std::vector<Index> pivots_;
  std::vector<double> values_;
};

Status solve_standard(Arrays& arrays) {
  const MatrixView<double> a = arrays.square();
  if (arrays.values_only()) return heevd<double>(Uplo::lower, a, arrays.values());
  return heevd<double>(Uplo::lower, a, arrays.values(), a);
}

Status solve_generalized(Arrays& arrays) {
  const MatrixView<double> a = arrays.square();
  if (arrays.values_only())
    return hegvd<double>(Pencil::ax_bx, Uplo::lower, a, arrays.square(), arrays.values());
  return hegvd<double>(Pencil::ax_bx, Uplo::lower, a, arrays.square(), arrays.values(), a);
}

Status multiply(Arrays& arrays) {
  gemm<double>(Op::none, Op::none, 1, arrays.square(), arrays.square(), 1, arrays.square());
  return {};
}

const std::map<std::string, std::function<Status(Arrays&)>> routines{
    {"gemm", multiply},
    {"potrf", [](Arrays& arrays) { return potrf(Uplo::lower, arrays.square()); }},
    {"posv", [](Arrays& arrays) { return posv(Uplo::lower, arrays.square(), arrays.column()); }},
    {"getrf", [](Arrays& arrays) { return getrf(arrays.square(), arrays.pivots()); }},
    {"gesv", [](Arrays& arrays) { return gesv(arrays.square(), arrays.pivots(), arrays.column()); }},
    {"heevd", solve_standard},
    {"hegvd", solve_generalized},
};

}  // namespace

std::vector<std::string> routine_names() {
  std::vector<std::string> names;
  names.reserve(routines.size());
  for (const auto& [name, call] : routines) names.push_back(name);
  return names;
}

double time_call(const Problem& problem) {
  start();
  Arrays arrays(problem);
  const cli::Stopwatch clock;
  const Status status = routines.at(problem.routine)(arrays);
  if (!status.ok()) throw Error(status.message());
  return clock.seconds();
}

}  // namespace tegula::simulator
