// Sorts the members of a call's stacks into those that can go through a task together.
#pragma once

#include "src/matrix/stack.hpp"
#include "src/runtime/plan/stack_schedule.hpp"

namespace tegula::drivers {

/// The same cohorts in three forms.
struct Cohorts {
  std::vector<runtime::Cohort> sizes;       ///< as yet without their work arrays
  std::vector<kernels::stacks::Job> jobs;   ///< with the request and the largest sizes
  std::vector<std::vector<Index>> members;  ///< empty for the one cohort of strided stacks
};

/// Members that have no entries are left out.
Cohorts find_cohorts(char precision, const kernels::stacks::Request& request,
                     std::span<const matrix::AnyStack> stacks);

}  // namespace tegula::drivers
