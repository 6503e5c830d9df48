#include "src/drivers/stacks/cohorts.hpp"

#include <climits>
#include <cmath>
#include <map>

#include "src/algorithms/stack_chunk.hpp"
#include "src/runtime/plan/stack_tuning.hpp"

namespace tegula::drivers {
namespace {

using kernels::stacks::Job;
using kernels::stacks::Member;
using kernels::stacks::Routine;
using matrix::AnyStack;

/// For each operand: the classes of its rows and its columns, and its device.
using Kind = std::array<std::array<Index, 3>, kernels::stacks::most_operands>;

/// Padding would change the rank of the others' matrices, or their rows' pivots.
bool may_be_padded(Routine routine, const Member& a) {
  const bool needs_own_size = routine == Routine::geqrf || routine == Routine::ungqr ||
                              routine == Routine::gels || routine == Routine::gesvd;
  return !needs_own_size && a.rows == a.cols;
}

Kind kind_of(Routine routine, std::span<const AnyStack> stacks, Index k) {
  const bool pads = may_be_padded(routine, stacks.front()[k]);
  const auto class_of = [&](Index size) {
    return pads && size > 0
               ? -1 - static_cast<Index>(std::ceil(std::log2(size) * tuning::size_classes_an_octave - 1e-9))
               : size;
  };
  Kind kind{};
  for (std::size_t i = 0; i < stacks.size(); ++i)
    kind[i] = {class_of(stacks[i][k].rows), class_of(stacks[i][k].cols), stacks[i].device(k).value_or(-1)};
  return kind;
}

bool has_entries(std::span<const AnyStack> stacks, Index k) {
  return std::ranges::any_of(stacks,
                             [&](const AnyStack& stack) { return stack[k].rows > 0 && stack[k].cols > 0; });
}

/// A strided stack has no list, and its first member stands for all.
void add_cohort(char precision, Job job, std::span<const AnyStack> stacks, std::vector<Index> list,
                Cohorts& all) {
  const std::array<Index, 1> only_first{};
  const std::span<const Index> members = list.empty() ? only_first : std::span<const Index>(list);
  runtime::Cohort cohort{.count = list.empty() ? stacks.front().count() : std::ssize(list), .size = {}};
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    const AnyStack& stack = stacks[i];
    const std::optional<int> device = stack.device(members.front());
    runtime::Extent size;
    for (const Index k : members) {
      size = {std::max(size.rows, stack[k].rows), std::max(size.cols, stack[k].cols)};
    }
    // Members with more go singly.
    job.operands[i].rows = static_cast<int>(std::min<Index>(size.rows, INT_MAX));
    job.operands[i].cols = static_cast<int>(std::min<Index>(size.cols, INT_MAX));
    if (i == 0) cohort.size = size;
    cohort.most_entries = std::max({cohort.most_entries, size.rows * size.cols, size.rows, size.cols});
    (device ? cohort.device_bytes : cohort.host_bytes) += size.rows * size.cols * stack.entry_bytes();
    if (device && std::exchange(cohort.device, device).value_or(*device) != *device)
      cohort.is_scattered = true;
  }
  cohort.is_bound = cohort.device && !algorithms::can_travel(stacks, members.front(), !list.empty());
  const Routine routine = job.request.routine;
  cohort.reduction = routine == Routine::gesvd                                ? 4
                     : routine == Routine::heevd || routine == Routine::hegvd ? 1
                                                                              : 0;
  cohort.flops = task::stack_flops(precision, job);
  all.sizes.push_back(cohort);
  all.jobs.push_back(job);
  all.members.push_back(std::move(list));
}

}  // namespace

Cohorts find_cohorts(char precision, const kernels::stacks::Request& request,
                     std::span<const AnyStack> stacks) {
  Cohorts all;
  const Index count = stacks.front().count();
  if (std::ranges::all_of(stacks, &AnyStack::is_strided)) {
    if (count > 0 && has_entries(stacks, 0)) add_cohort(precision, {request}, stacks, {}, all);
    return all;
  }
  std::map<Kind, std::vector<Index>> kinds;
  for (Index k = 0; k < count; ++k) {
    if (has_entries(stacks, k)) kinds[kind_of(request.routine, stacks, k)].push_back(k);
  }
  for (auto& [kind, members] : kinds) add_cohort(precision, {request}, stacks, std::move(members), all);
  return all;
}

}  // namespace tegula::drivers
