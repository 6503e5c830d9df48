// What every routine on stacks does around its kernel: take and check the stacks, cut them into chunks, run
// those as one graph, and gather the members' statuses.
#pragma once

#include <chrono>
#include <functional>

#include "src/drivers/stacks/cohorts.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/run/queued_call.hpp"

namespace tegula::drivers {

class StackCall {
 public:
  using Request = kernels::stacks::Request;
  using Stack = matrix::AnyStack;

  /// `precision` is LAPACK's letter.
  StackCall(char precision, const char* routine);

  // First the routine takes its stacks in their order, and checks them. A stack of const entries is an input.

  template <class T>
  Stack& take(const char* name, const StackView<T>& view) {
    return checked(stacks_.emplace_back(view, facts_.routine, name));
  }
  /// In place of a stack that is not wanted.
  Stack& take_nothing(const char* name);

  /// Calls check(k) for each member, or only for the first if all are alike.
  void for_each_member(const std::function<void(Index)>& check) const;

  /// These return the order, and the columns.
  static Index require_square(const Stack& a, Index k);
  static Index require_rows(const Stack& b, Index k, Index rows);
  static void require_size(const Stack& a, Index k, Index rows, Index cols);
  /// Only so many of its entries count from now on.
  static void require_vector(Stack& vector, Index k, Index length);

  template <class... Words>
  [[noreturn]] void refuse(const char* name, const Words&... problem) const {
    throw InvalidArgument(facts_.routine, name, text(problem...));
  }
  template <class Enum>
  void require_at_most(const char* name, Enum value, Enum last, Enum least = {}) const {
    if (value < least || value > last) refuse(name, "has the illegal value ", static_cast<int>(value));
  }

  struct Method {
    Request request;
    Outcome failure = Outcome::success;   ///< that a positive `info` means
    std::function<Status(Index)> singly;  ///< the routine on one member
    const Stack* replacing = nullptr;     ///< an output that may be the first stack
    const Stack* pivots = nullptr;        ///< that are read
    /// Completes the request for members whose A has this size.
    std::function<void(Request&, runtime::Extent)> adapt = nullptr;
  };

  StackStatus run(const Method& method);

 private:
  Stack& checked(Stack& stack) const;
  StackStatus work(const Method& method);
  void find_workers(const Method& method, std::span<const runtime::Cohort> cohorts);
  void check_pivots(const Stack& pivots) const;
  void run_chunks(const Cohorts& cohorts, const runtime::StackSchedule& schedule, Outcome failure);
  void run_singly(const Method& method, Index member);

  runtime::CallFacts facts_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<Stack> stacks_;
  std::unique_ptr<runtime::QueuedCall> queued_;
  std::optional<runtime::Venue> venue_;
  std::vector<StackStatus::Failure> failures_;
  std::vector<Index> left_over_;  ///< members for the routine on one matrix
};

}  // namespace tegula::drivers
