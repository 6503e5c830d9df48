#include "src/runtime/starpu/tile_handle.hpp"

#include <starpu.h>

#include <cstdlib>

#include "src/runtime/device/breakdown.hpp"
#include "src/runtime/starpu/replica.hpp"
#include "src/runtime/starpu/runtime.hpp"
#include "src/runtime/starpu/transfers.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

static_assert(host_node == STARPU_MAIN_RAM);

starpu_data_handle_t as_handle(void* native) { return static_cast<starpu_data_handle_t>(native); }
Replica& as_replica(void* interface) { return *static_cast<Replica*>(interface); }
Replica& replica(starpu_data_handle_t tile, unsigned node) {
  return as_replica(starpu_data_get_interface_on_node(tile, node));
}
Index size(const Replica& tile) { return tile.bytes.rows * tile.bytes.cols; }

void register_on_nodes(starpu_data_handle_t handle, int home, void* interface) {
  const Replica& at_home = as_replica(interface);
  const Tile<std::byte> bytes = at_home.bytes;
  for (int node = 0; node < STARPU_MAXNODES; ++node) {
    replica(handle, node) = node == home ? at_home : Replica{{nullptr, bytes.rows, bytes.cols, bytes.rows}};
  }
}

/// With null, the replica is lost.
void give_memory(Replica& tile, void* block) {
  tile.bytes.data = static_cast<std::byte*>(block);
  tile.is_lost = block == nullptr;
  tile.copy_failure = nullptr;
  tile.changed_from = {};
  tile.in_use = {0, 0, tile.bytes.rows, tile.bytes.cols};
}

void* allocate_on(Gpu& gpu, Index bytes) {
  try {
    void* const block = gpu.pool.allocate(bytes);
    if (block == nullptr && gpu.opencl) breakdown().examine(gpu);  // one error code means full or lost
    return block;
  } catch (const std::exception&) {  // must not unwind through StarPU
    breakdown().examine(gpu);
    return nullptr;
  }
}

/// On -ENOMEM StarPU evicts other tiles and asks again, for ever. When that is hopeless the replica is
/// reported as allocated, and the task that gets it fails.
starpu_ssize_t allocate(void* interface, unsigned node) {
  Replica& tile = as_replica(interface);
  Gpu* const gpu = workers().gpu_at_node(node);
  void* const block = gpu != nullptr ? allocate_on(*gpu, size(tile)) : std::malloc(size(tile));
  if (block == nullptr && gpu != nullptr && !breakdown().has_come() && !gpu->pool.is_starved())
    return -ENOMEM;
  give_memory(tile, block);
  return size(tile);
}

void deallocate(void* interface, unsigned node) {
  Replica& tile = as_replica(interface);
  void* const block = std::exchange(tile.bytes.data, nullptr);
  if (block == nullptr) return;
  Gpu* const gpu = workers().gpu_at_node(node);
  gpu != nullptr ? gpu->pool.free(block, size(tile)) : std::free(block);
}

void reuse(void* interface, const void* evicted, unsigned /*node*/) {
  give_memory(as_replica(interface), static_cast<const Replica*>(evicted)->bytes.data);
}

starpu_data_interface_ops& operations() {
  static starpu_data_interface_ops instance = [] {
    starpu_data_interface_ops ops{};
    ops.register_data_handle = register_on_nodes;
    ops.allocate_data_on_node = allocate;
    ops.free_data_on_node = deallocate;
    ops.reuse_data_on_node = reuse;
    ops.copy_methods = &copy_methods();
    ops.get_size = [](starpu_data_handle_t tile) -> std::size_t {
      return size(replica(tile, STARPU_MAIN_RAM));
    };
    ops.footprint = [](starpu_data_handle_t tile) {
      const Tile<std::byte> bytes = replica(tile, STARPU_MAIN_RAM).bytes;
      return starpu_hash_crc32c_be(bytes.rows, bytes.cols);
    };
    ops.compare = [](void* a, void* b) -> int {
      const Tile<std::byte> one = as_replica(a).bytes;
      const Tile<std::byte> other = as_replica(b).bytes;
      return static_cast<int>(one.rows == other.rows && one.cols == other.cols);
    };
    ops.interfaceid = STARPU_UNKNOWN_INTERFACE_ID;
    ops.interface_size = sizeof(Replica);
    ops.dontcache = 1;  // the pool does
    ops.name = const_cast<char*>("tegula_tile");
    return ops;
  }();
  return instance;
}

/// A `home` of -1 registers memory that exists only where tasks use it.
starpu_data_handle_t register_tile(Replica prototype, int home) {
  starpu_data_handle_t handle = nullptr;
  starpu_data_register(&handle, home, &prototype, &operations());
  starpu_data_set_sequential_consistency_flag(handle, 1);  // a program that started StarPU may have it off
  return handle;
}

}  // namespace

std::exception_ptr Replica::why_lost(unsigned node) const {
  if (breakdown().has_come()) return breakdown().error();
  if (copy_failure != nullptr) return std::make_exception_ptr(DeviceError(copy_failure));
  const Gpu* const gpu = workers().gpu_at_node(node);
  const char* const purpose = "a tile, after something else took the memory that was free";
  if (gpu != nullptr) return std::make_exception_ptr(gpu->out_of_memory(size(*this), purpose));
  return std::make_exception_ptr(OutOfMemory(static_cast<std::size_t>(size(*this)), {}, purpose));
}

TileHandle::TileHandle(Tile<std::byte> bytes, TileName name, unsigned home, FirstFailure& failure)
    : native_(register_tile({bytes, &failure}, static_cast<int>(home))) {
  starpu_data_set_coordinates_array(as_handle(native_), name.size(), name.data());
  for (const Gpu& gpu : workers().gpus()) replica(gpu.node).handle = *this;
}

TileHandle::TileHandle(Index bytes) : native_(register_tile({{nullptr, bytes, 1}}, -1)) {}

Replica& TileHandle::replica(unsigned node) const { return runtime::replica(as_handle(native_), node); }

TileHandle::Presence TileHandle::presence_on(unsigned node) const {
  int is_allocated = 0;
  int is_valid = 0;
  starpu_data_query_status(as_handle(native_), static_cast<int>(node), &is_allocated, &is_valid, nullptr);
  return {is_allocated != 0, is_valid != 0};
}

void TileHandle::prefetch(unsigned node) const { starpu_data_prefetch_on_node(as_handle(native_), node, 1); }

void TileHandle::send_home() const {
  const auto arrived = [](void* tile) {
    starpu_data_release_on_node(as_handle(tile), starpu_data_get_home_node(as_handle(tile)));
  };
  starpu_data_handle_t tile = as_handle(native_);
  starpu_data_acquire_on_node_cb(tile, starpu_data_get_home_node(tile), STARPU_R, arrived, tile);
}

void TileHandle::evict_first() const { starpu_data_wont_use(as_handle(native_)); }

void TileHandle::unregister(bool brings_home) const {
  (brings_home ? starpu_data_unregister : starpu_data_unregister_no_coherency)(as_handle(native_));
}

void register_tile_interface() { starpu_data_register_ops(&operations()); }

}  // namespace tegula::runtime
