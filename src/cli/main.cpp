#include <sched.h>

#include <optional>
#include <string_view>

#include "kernels/cpu/blas_threads.hpp"
#include "src/cli/app.hpp"

namespace {

constinit cpu_set_t first_cores{};

/// The command links a BLAS of its own, for its peer, and only this section runs before that loads.
constinit std::optional<tegula::kernels::FewBlasThreads> while_loading;
[[gnu::used, gnu::section(".preinit_array")]] void (*const before_libraries)() = [] {
  sched_getaffinity(0, sizeof(first_cores), &first_cores);
  while_loading.emplace();
};

}  // namespace

int main(int argc, char** argv) {
  while_loading.reset();
  // Under OMP_PROC_BIND, a BLAS with OpenMP has bound this thread to one core, which the program would
  // inherit.
  if (argc > 1 && std::string_view(argv[1]) == "run") sched_setaffinity(0, sizeof(first_cores), &first_cores);
  return tegula::cli::run(argc, argv);
}
