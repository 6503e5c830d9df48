#include "src/runtime/starpu/sources.hpp"

#include <starpu.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <utility>

#include "src/runtime/starpu/replica.hpp"
#include "src/runtime/starpu/runtime.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

bool has_better_source(TileHandle tile, unsigned source_node, unsigned target_node) {
  const std::deque<Gpu>& gpus = workers().gpus();
  const auto place_of = [&](unsigned node) -> std::size_t {
    return std::ranges::find(gpus, node, &Gpu::node) - gpus.begin();
  };
  const std::size_t source = place_of(source_node);
  const std::size_t target = place_of(target_node);
  if (source == gpus.size() || target == gpus.size()) return false;
  // If the target has the tile, StarPU falls back on a rule that may take a source that was refused.
  if (tile.presence_on(target_node).is_valid) return false;

  const auto rate_from = [&](unsigned node) { return starpu_transfer_bandwidth(node, target_node); };
  const std::size_t own_distance = (target + gpus.size() - source) % gpus.size();
  const std::size_t first = std::has_single_bit(own_distance) ? 2 * own_distance : 1;
  for (std::size_t distance = first; distance < gpus.size(); distance *= 2) {
    const unsigned other = gpus[(target + gpus.size() - distance) % gpus.size()].node;
    const bool is_as_good =
        rate_from(other) >= rate_from(source_node) && is_nearer_than_host(other, target_node);
    if (is_as_good && tile.presence_on(other).is_valid) return true;
  }
  return false;
}

}  // namespace

bool is_nearer_than_host(unsigned source_node, unsigned target_node) {
  return starpu_transfer_bandwidth(source_node, target_node) >
         starpu_transfer_bandwidth(host_node, target_node);
}

bool may_refuse_sources() {
#if defined(STARPU_HAVE_CUDA_MEMCPY_PEER) || defined(STARPU_SIMGRID)
  // With this variable, a policy also asks about a result's way home, for which there is no other source.
  return starpu_getenv_number_default("STARPU_EXPECTED_TRANSFER_TIME_WRITEBACK", 0) == 0;
#else
  return false;  // each copy goes through the host
#endif
}

int may_be_source(void* /*source*/, unsigned source_node, void* target, unsigned target_node,
                  unsigned /*handling_node*/) {
  // With OpenCL each copy goes through the host, and StarPU aborts if that is refused.
  if (source_node == host_node || target_node == host_node || workers().has_opencl()) return 1;

  // StarPU at once asks again about the source that it has taken, and aborts if that is now refused. When a
  // policy estimates a copy, a better source may have got the tile in between. So a yes stands until this
  // thread asks about another target.
  thread_local const void* last_target = nullptr;
  thread_local std::bitset<STARPU_MAXNODES> allowed;
  if (std::exchange(last_target, target) != target) allowed.reset();
  if (!has_better_source(static_cast<Replica*>(target)->handle, source_node, target_node))
    allowed.set(source_node);
  return static_cast<int>(allowed[source_node]);
}

}  // namespace tegula::runtime
