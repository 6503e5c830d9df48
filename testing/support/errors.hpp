// Checks on what a call throws.
#pragma once

#include <functional>
#include <string>

namespace tegula::test {

/// The argument() of the InvalidArgument that `call` throws, or else in brackets what happened instead.
/// The test fails if the message does not name that argument, or `routine` where it is given.
std::string rejected_argument(const std::function<void()>& call, const std::string& routine = "");

}  // namespace tegula::test
