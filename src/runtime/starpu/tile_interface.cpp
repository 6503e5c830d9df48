#include "src/runtime/starpu/tile_interface.hpp"

#include <cstdlib>

#include "src/runtime/starpu/runtime.hpp"
#include "src/runtime/starpu/transfers.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

Replica& as_replica(void* interface) { return *static_cast<Replica*>(interface); }
Index size(const Replica& tile) { return tile.bytes.rows * tile.bytes.cols; }

void register_on_nodes(starpu_data_handle_t handle, int home, void* interface) {
  const Replica& at_home = as_replica(interface);
  const Tile<std::byte> bytes = at_home.bytes;
  for (int node = 0; node < STARPU_MAXNODES; ++node) {
    as_replica(starpu_data_get_interface_on_node(handle, node)) =
        node == home ? at_home : Replica{{nullptr, bytes.rows, bytes.cols, bytes.rows}};
  }
}

void* allocate_on(Gpu& gpu, Index bytes) {
  try {
    return gpu.pool.allocate(bytes);
  } catch (const std::exception&) {  // must not unwind through StarPU
    return nullptr;
  }
}

/// On -ENOMEM StarPU evicts other tiles and asks again, for ever. When that is hopeless the replica is
/// reported as allocated, and the task that gets it fails.
starpu_ssize_t allocate(void* interface, unsigned node) {
  Replica& tile = as_replica(interface);
  Gpu* const gpu = workers().gpu_at_node(node);
  void* const block = gpu != nullptr ? allocate_on(*gpu, size(tile)) : std::malloc(size(tile));
  if (block == nullptr && gpu != nullptr && !gpu->pool.is_starved()) return -ENOMEM;
  tile.bytes.data = static_cast<std::byte*>(block);
  tile.is_lost = block == nullptr;
  tile.copy_failure = nullptr;
  tile.changed_from = {};
  tile.in_use = {0, 0, tile.bytes.rows, tile.bytes.cols};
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
  Replica& tile = as_replica(interface);
  tile.bytes.data = static_cast<const Replica*>(evicted)->bytes.data;
  tile.is_lost = tile.bytes.data == nullptr;
  tile.copy_failure = nullptr;
  tile.changed_from = {};
  tile.in_use = {0, 0, tile.bytes.rows, tile.bytes.cols};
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

}  // namespace

std::exception_ptr lost_tile(const Replica& tile, unsigned node) {
  if (tile.copy_failure != nullptr) return std::make_exception_ptr(DeviceError(tile.copy_failure));
  const Gpu* const gpu = workers().gpu_at_node(node);
  const char* const purpose = "a tile, after something else took the memory that was free";
  if (gpu != nullptr) return std::make_exception_ptr(gpu->out_of_memory(size(tile), purpose));
  return std::make_exception_ptr(OutOfMemory(static_cast<std::size_t>(size(tile)), {}, purpose));
}

void register_tile_interface() { starpu_data_register_ops(&operations()); }

starpu_data_handle_t register_tile(Tile<std::byte> bytes, int home, Storage* owner) {
  starpu_data_handle_t handle = nullptr;
  Replica prototype{bytes, owner};
  starpu_data_register(&handle, home, &prototype, &operations());
  starpu_data_set_sequential_consistency_flag(handle, 1);  // a program that started StarPU may have it off
  return handle;
}

Replica& replica(starpu_data_handle_t tile, unsigned node) {
  return as_replica(starpu_data_get_interface_on_node(tile, node));
}

}  // namespace tegula::runtime
