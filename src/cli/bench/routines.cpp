#include "src/cli/bench/routines.hpp"

#include "src/cli/bench/routines/cholesky.hpp"
#include "src/cli/bench/routines/eigen.hpp"
#include "src/cli/bench/routines/gemm.hpp"
#include "src/cli/bench/routines/lu.hpp"
#include "src/cli/bench/routines/mixed.hpp"
#include "src/cli/bench/routines/tridiagonal.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {

template <Scalar T>
std::vector<Routine<T>> routines() {
  std::vector<Routine<T>> all = {
      {"gemm", Flags::rows, 2, 1, 0, [](Shape shape) { return std::make_unique<GemmProblem<T>>(shape); }},
      {"potrf", Flags::none, 0, 1, 0,
       [](Shape shape) { return std::make_unique<CholeskyProblem<T>>(shape, false); }},
      {"getrf", Flags::rows, 1, 0, 0,
       [](Shape shape) { return std::make_unique<LuProblem<T>>(shape, false); }},
      {"posv", Flags::none, 0, 1, 0,
       [](Shape shape) { return std::make_unique<CholeskyProblem<T>>(shape, true); }},
      {"gesv", Flags::none, 0, 1, 0, [](Shape shape) { return std::make_unique<LuProblem<T>>(shape, true); }},
      {"hetrd", Flags::none, 0, 1, 1,
       [](Shape shape) { return std::make_unique<TridiagonalProblem<T>>(shape, Stages::one); }},
      {"hetrd_2stage", Flags::values_only, 0, 1, 2,
       [](Shape shape) { return std::make_unique<TridiagonalProblem<T>>(shape, Stages::two); }},
      {"heevd", Flags::eigen, 0, 1, 3,
       [](Shape shape) { return std::make_unique<EigenProblem<T>>(shape, false); }},
      {"hegvd", Flags::eigen, 0, 2, 3,
       [](Shape shape) { return std::make_unique<EigenProblem<T>>(shape, true); }},
  };
  if constexpr (DoubleScalar<T>) {
    all.push_back({"posv_mixed", Flags::none, 0, 1, 1, [](Shape shape) {
                     return std::make_unique<MixedProblem<T>>(shape, Structure::positive_definite);
                   }});
    all.push_back({"gesv_mixed", Flags::none, 0, 1, 1,
                   [](Shape shape) { return std::make_unique<MixedProblem<T>>(shape, Structure::general); }});
  }
  return all;
}

template <Scalar T>
Routine<T> find_routine(const std::string& name) {
  for (const Routine<T>& routine : routines<T>()) {
    if (routine.name == name) return routine;
  }
  throw BadInput("there is no routine '{}' in this precision", name);
}

template std::vector<Routine<double>> routines();
template Routine<float> find_routine(const std::string&);
template Routine<double> find_routine(const std::string&);
template Routine<std::complex<float>> find_routine(const std::string&);
template Routine<std::complex<double>> find_routine(const std::string&);

}  // namespace tegula::cli
