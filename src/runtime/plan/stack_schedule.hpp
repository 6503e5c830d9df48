// How a call on stacks is cut into tasks, and where each runs. Its members are independent, so all of that
// can be decided from their sizes.
#pragma once

#include <span>

#include "src/runtime/plan/schedule.hpp"

namespace tegula::runtime {

/// Members that can go through one task together. All but `count` is of one member.
struct Cohort {
  Index count = 0;
  Extent size;             ///< of its A
  Index most_entries = 0;  ///< of any operand
  double flops = 0;
  /// It is reduced by products with vectors, which memory bounds: 1 for a triangle, 4 for both sides of a
  /// square.
  int reduction = 0;
  Index work_bytes = 0;
  Index host_bytes = 0;
  Index device_bytes = 0;
  std::optional<int> device = {};  ///< that has those
  bool is_bound = false;           ///< they cannot travel to another
  bool is_scattered = false;       ///< they lie on more than one
};

/// Some members of a cohort.
struct Chunk {
  std::size_t cohort;
  Index first;
  Index count;
  std::optional<int> gpu = {};  ///< its place among the workers' GPUs; none for the cores
};

struct StackSchedule {
  std::vector<Chunk> chunks = {};
  /// Cohorts whose members are too few or too large to gain from each other. Each is a call of its own.
  std::vector<std::size_t> singly = {};
  Graph::Rules rules = {};
};

/// Whether the calling thread would finish before the workers were under way.
bool is_small_stack(const CallFacts& facts, std::span<const Cohort> cohorts);

StackSchedule schedule_stack(const CallFacts& facts, std::span<const Cohort> cohorts);

}  // namespace tegula::runtime
