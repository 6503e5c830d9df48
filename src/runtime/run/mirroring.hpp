// Without StarPU, the arrays of a graph that are not on its GPU get whole copies there: mirrors. Those of the
// workspaces start empty. The others are shared with the host, and travel together in one copy.
#pragma once

#include <deque>
#include <vector>

#include "src/runtime/run/execute.hpp"

namespace tegula::runtime {

/// Of pivots and the like. A matrix on the host should travel while other tiles are worked on.
inline constexpr Index most_shared_bytes = Index{256} << 10;

class Mirroring {
 public:
  explicit Mirroring(const std::deque<Task>& tasks);

  /// What the mirror of an array takes.
  static Index room_for(const Storage& storage);

  const std::vector<const Storage*>& workspaces() const { return workspaces_; }
  /// For a workspace whose mirror lies elsewhere than in the block.
  void place_apart(const Storage* workspace, std::byte* place);

  Index shared_bytes() const { return shared_bytes_; }
  /// Of the block for all other mirrors.
  Index bytes() const;
  /// Lays them out in it, and queues the copy of what the tasks need from the host.
  void fill(kernels::Cuda& lane, std::byte* block);
  const Mirrors& mirrors() const { return mirrors_; }

  /// Waits for the lane's stream, and brings what the tasks write to the host.
  void fetch_results(kernels::Cuda& lane);

 private:
  struct Shared {
    const Storage* storage;
    Index offset;
    bool is_written;
  };

  Tile<std::byte> on_host(const Shared& shared);

  std::vector<const Storage*> workspaces_;
  std::vector<Shared> shared_;
  Index shared_bytes_ = 0;
  bool uploads_ = false;
  std::vector<std::byte> shared_on_host_;
  std::byte* shared_on_gpu_ = nullptr;
  Mirrors mirrors_;
};

}  // namespace tegula::runtime
