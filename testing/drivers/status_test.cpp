#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tegula/errors.hpp"
#include "tegula/types.hpp"

namespace tegula::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Messages, StatusNamesTheOutcomeAndTheColumn) {
  EXPECT_THAT(Status(Outcome::singular, 41).message(), AllOf(HasSubstr("singular"), HasSubstr("41")));
  EXPECT_THAT(Status(Outcome::not_positive_definite, 17).message(),
              AllOf(HasSubstr("not positive definite"), HasSubstr("17")));
  EXPECT_THAT(Status(Outcome::rank_deficient, 23).message(),
              AllOf(HasSubstr("rank deficient"), HasSubstr("23")));
  EXPECT_NE(Status().message(), "");
}

TEST(Messages, InvalidArgumentNamesTheRoutineAndTheArgument) {
  const InvalidArgument error("potrf", "a", "is not square");
  EXPECT_STREQ(error.what(), "potrf: argument 'a' is not square");
  EXPECT_EQ(error.argument(), "a");
}

TEST(Messages, OutOfMemoryNamesTheBytesAndTheDevice) {
  const OutOfMemory error(123456789, 3, "a tile");
  EXPECT_EQ(error.bytes(), 123456789U);
  EXPECT_EQ(error.device(), 3);
  EXPECT_THAT(error.what(), AllOf(HasSubstr("123456789"), HasSubstr(" 3"), HasSubstr("a tile")));
}

}  // namespace
}  // namespace tegula::test
