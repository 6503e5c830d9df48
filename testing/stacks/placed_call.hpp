// A call on stacks with all its arguments in memory.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "testing/stacks/problem.hpp"

namespace tegula::test {

/// The stacks that routines take. `values` is w or s, and `z` is also u.
enum class Argument { a, b, pivots, tau, values, z, vh };

template <class T>
struct ByArgument {
  T& operator[](Argument argument) { return all[static_cast<std::size_t>(argument)]; }
  const T& operator[](Argument argument) const { return all[static_cast<std::size_t>(argument)]; }

  std::array<T, 7> all;
};

/// Those that have arrays of their own in this call.
std::vector<Argument> arguments_of(const Call& call);
const char* name_of(Argument argument, Routine routine);
bool is_input(Argument argument, const Call& call);
bool is_vector(Argument argument);

StackStatus call_on_stacks(Precision precision, const Call& call, const ByArgument<Outline>& outlines);

class PlacedCall {
 public:
  /// Outputs may get room for more values, pivots and eigenvectors than they need.
  PlacedCall(Random& random, const Call& call, std::vector<Member> members, const Storage& storage = {});

  ByArgument<Outline> outlines() const;
  std::string description() const;

  /// The status of the routine for one matrix on this member. The arrays are restored afterwards.
  Status single_status(Index member) const;
  /// Looks at the arrays, for the two after it.
  void download();
  /// What the routine may have written for a member with this status.
  Results take(Index member, Status status);
  /// The test fails if anything has changed that was not taken.
  void expect_rest_unchanged() const;

 private:
  Shape needed(Argument argument, const Problem& problem) const;
  void write(Index member, Complex junk);

  Precision precision_;
  Call call_;
  std::vector<Member> members_;
  ByArgument<PlacedStack> stacks_;
  bool z_is_all_of_a_;
};

}  // namespace tegula::test
