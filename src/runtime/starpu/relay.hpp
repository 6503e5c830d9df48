// A panel that all GPUs read would leave its GPU seven times at once, and the GPU that needs it first would
// get it no sooner than the last. So it is passed on in rounds, in each of which every GPU that has it serves
// one that has not. The GPUs take their turns in the order of their first tasks on it.
#pragma once

#include <starpu.h>

#include <map>
#include <vector>

#include "src/runtime/graph/task.hpp"

namespace tegula::runtime {

class Relay {
 public:
  Relay() = default;
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// Call it for each task in turn, once its tiles have handles, with the memory node where it will run. The
  /// task must read the tokens that it returns, which keep it from fetching a panel out of turn.
  std::vector<starpu_data_handle_t> admit(const Task& task, unsigned node);

 private:
  starpu_data_handle_t token(const Storage::Slot& panel, unsigned node);
  void pass_on(const Storage::Slot& panel, std::span<const unsigned> holders);

  /// For each panel, the node that wrote it last, and those that have asked for it since.
  std::map<const Storage::Slot*, std::vector<unsigned>> holders_;
  std::map<std::pair<const Storage::Slot*, unsigned>, starpu_data_handle_t> tokens_;
};

}  // namespace tegula::runtime
