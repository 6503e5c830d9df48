// How many GPUs a call uses, and which. Where copies or the critical path would outweigh more of them, it is
// scheduled as if the node had fewer.
#pragma once

#include <functional>
#include <vector>

#include "src/runtime/plan/facts.hpp"

namespace tegula::runtime {

/// What a call has to do.
struct Workload {
  double flops = 0;           ///< as if its entries were real
  double shared_entries = 0;  ///< that every GPU would have to get
  double least_seconds = 0;   ///< of work, for each square of the count of GPUs
  Index held_bytes = 0;       ///< that the GPUs in use must have room for together
  /// It works on a copy of the matrix. Otherwise a block-cyclic one keeps its GPUs, since gathering it on
  /// fewer costs more than that gains.
  bool copies_anyway = false;
};

/// The same facts, but with no more GPUs than shorten the call.
CallFacts on_useful_gpus(const CallFacts& facts, const Workload& work);

/// The same with one GPU, if the call may do without the others and the first has room for these bytes.
CallFacts on_one_gpu(const CallFacts& facts, Index bytes);

/// The places of the workers' GPUs, in the order in which a call takes them: first those that hold some of
/// its arrays, and of these and of the others the fastest first. Among equals each thread begins with
/// another, so that their calls run side by side.
std::vector<int> gpus_by_preference(const std::function<bool(int device)>& holds_an_array);

}  // namespace tegula::runtime
