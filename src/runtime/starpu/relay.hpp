// A panel that all GPUs read would leave its GPU seven times at once, and the GPU that needs it first would
// get it no sooner than the last. So it is passed on in rounds, in each of which every GPU that has it serves
// one that has not. The GPUs take their turns in the order of their first tasks on it. The same goes for the
// caller's tiles: one on the host would otherwise cross the host's buses once for each GPU.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "src/runtime/starpu/job.hpp"

namespace tegula::runtime {

/// It is told of each use of a panel, just before the job is submitted that will run on that node.
class Relay {
 public:
  Relay() = default;
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  void write(TileHandle panel, unsigned node, Index bytes);
  /// The job must take the token, which keeps it or others from fetching the panel out of turn. Unless it has
  /// been written, the panel lies at its `home`.
  std::optional<Token> read(TileHandle panel, unsigned node, unsigned home, Index bytes);

 private:
  struct Holders {
    /// The GPU that had it first, and those that have asked for it since. None if it is too small to relay.
    std::vector<unsigned> nodes;
    bool is_from_home = false;  ///< then the first's job fetches it, and writes its token
  };

  void* token(TileHandle panel, unsigned node);
  void fetch(TileHandle panel, unsigned node, void* awaited);

  std::map<void*, Holders> holders_;
  /// StarPU's handles on nothing, by panel and node. The task that brings the panel there writes it.
  std::map<std::pair<void*, unsigned>, void*> tokens_;
};

}  // namespace tegula::runtime
