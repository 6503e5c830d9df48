#include "testing/support/errors.hpp"

#include <gtest/gtest.h>

#include <exception>

#include "tegula/errors.hpp"

namespace tegula::test {

std::string rejected_argument(const std::function<void()>& call, const std::string& routine) {
  try {
    call();
  } catch (const InvalidArgument& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find(routine + ": argument '" + error.argument() + "' "), std::string::npos) << message;
    return error.argument();
  } catch (const std::exception& error) {
    return std::string("[another exception: ") + error.what() + "]";
  }
  return "[no exception]";
}

}  // namespace tegula::test
