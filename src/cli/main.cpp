#include <optional>

#include "kernels/cpu/blas_threads.hpp"
#include "src/cli/app.hpp"

namespace {

/// The command links a BLAS of its own, for its peer, and only this section runs before that loads.
constinit std::optional<tegula::kernels::FewBlasThreads> while_loading;
[[gnu::used, gnu::section(".preinit_array")]] void (*const before_libraries)() = [] {
  while_loading.emplace();
};

}  // namespace

int main(int argc, char** argv) {
  while_loading.reset();
  return tegula::cli::run(argc, argv);
}
