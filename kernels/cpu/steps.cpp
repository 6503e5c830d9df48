// The kernels that are written as steps, on a core.
#define TEGULA_WORKER Cpu
#include "kernels/step_instances.hpp"

namespace tegula::kernels {

Index tree_bytes(Index n) { return tree::Tree::bytes(n); }

Index divide_scratch_bytes(Index n) {
  return scratch_bytes<divide::Pair>(n, 1) + scratch_bytes<divide::Member>(n, 1) +
         10 * scratch_bytes<secular::Pole>(n, 1) + survey_scratch_bytes;
}

}  // namespace tegula::kernels
