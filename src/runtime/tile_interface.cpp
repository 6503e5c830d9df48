#include "src/runtime/tile_interface.hpp"

#include <climits>
#include <cstdlib>

#include "src/runtime/runtime.hpp"
#include "src/runtime/workers.hpp"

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
}

int transfer(void* source, unsigned source_node, void* target, unsigned target_node, void* request) {
  const Tile<std::byte> from = as_replica(source).bytes;
  const Tile<std::byte> to = as_replica(target).bytes;
  as_replica(target).is_lost = as_replica(source).is_lost || to.data == nullptr;
  if (as_replica(target).is_lost) {
    const OutOfMemory error = lost_tile(as_replica(source), source_node);
    if (as_replica(target).owner != nullptr) as_replica(target).owner->fail(std::make_exception_ptr(error));
    return 0;
  }
  Gpu* const source_gpu = workers().gpu_at_node(source_node);
  Gpu* const target_gpu = workers().gpu_at_node(target_node);
  const bool is_upload = target_gpu != nullptr;
  if (is_upload != (source_gpu != nullptr) && Staging::pays_for(is_upload ? from : to)) {
    try {
      (is_upload ? target_gpu : source_gpu)->staging.copy(from, to, is_upload);
      return request != nullptr ? -EAGAIN : 0;  // or StarPU never destroys the request's event
    } catch (const std::exception&) {           // NOLINT(bugprone-empty-catch): the driver's way remains
    }
  }
  const auto copy = [&](Index first, Index count, Index from_ld, Index to_ld) {
    return starpu_interface_copy2d(reinterpret_cast<uintptr_t>(&from(0, first)), 0, source_node,
                                   reinterpret_cast<uintptr_t>(&to(0, first)), 0, target_node, to.rows, count,
                                   from_ld, to_ld, request);
  };
  if (from.ld <= INT_MAX && to.ld <= INT_MAX) return copy(0, to.cols, from.ld, to.ld);
  int status = 0;  // CUDA takes no larger pitch
  for (Index j = 0; j < to.cols; ++j) status = std::min(status, copy(j, 1, to.rows, to.rows));
  return status;
}

starpu_data_interface_ops& operations() {
  static const starpu_data_copy_methods transfers = [] {
    starpu_data_copy_methods methods{};
    methods.any_to_any = transfer;
    return methods;
  }();
  static starpu_data_interface_ops instance = [] {
    starpu_data_interface_ops ops{};
    ops.register_data_handle = register_on_nodes;
    ops.allocate_data_on_node = allocate;
    ops.free_data_on_node = deallocate;
    ops.reuse_data_on_node = reuse;
    ops.copy_methods = &transfers;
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

OutOfMemory lost_tile(const Replica& tile, unsigned node) {
  const Gpu* const gpu = workers().gpu_at_node(node);
  return {static_cast<std::size_t>(size(tile)), gpu != nullptr ? std::optional(gpu->id) : std::nullopt,
          "a tile, after something else took the memory that was free"};
}

void register_tile_interface() { starpu_data_register_ops(&operations()); }

starpu_data_handle_t register_tile(Tile<std::byte> bytes, int home, Storage* owner) {
  starpu_data_handle_t handle = nullptr;
  Replica prototype{bytes, owner};
  starpu_data_register(&handle, home, &prototype, &operations());
  starpu_data_set_sequential_consistency_flag(handle, 1);  // a program that started StarPU may have it off
  return handle;
}

const Replica& replica(starpu_data_handle_t tile, unsigned node) {
  return as_replica(starpu_data_get_interface_on_node(tile, node));
}

}  // namespace tegula::runtime
