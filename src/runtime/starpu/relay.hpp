// A panel that all GPUs read would leave its GPU seven times at once, and the GPU that needs it first would
// get it no sooner than the last. So it is passed on in rounds, in each of which every GPU that has it serves
// one that has not. The GPUs take their turns in the order of their first tasks on it.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "src/runtime/starpu/tile_handle.hpp"

namespace tegula::runtime {

/// It is told of each use of a panel, just before the job is submitted that will run on that node.
class Relay {
 public:
  Relay() = default;
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  void write(TileHandle panel, unsigned node, Index bytes);
  /// Returns a token for the job to read, or null. It keeps the job from fetching the panel out of turn.
  void* read(TileHandle panel, unsigned node);

 private:
  void* token(TileHandle panel, unsigned node);
  void pass_on(TileHandle panel, std::span<const unsigned> holders);

  /// For each panel, the node that wrote it last, and those that have asked for it since.
  std::map<void*, std::vector<unsigned>> holders_;
  /// StarPU's handles on nothing, by panel and node. The task that brings the panel there writes it.
  std::map<std::pair<void*, unsigned>, void*> tokens_;
};

}  // namespace tegula::runtime
