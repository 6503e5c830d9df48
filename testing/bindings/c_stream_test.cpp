// The C functions for the caller's stream and allocator.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tegula.h>

#include <array>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

using ::testing::HasSubstr;

TEST(CStream, ScopesMustBeBalanced) {
  tegula_pending* pending = nullptr;
  size_t bytes = 0;
  EXPECT_EQ(tegula_end_stream(), TEGULA_RUNTIME_ERROR);
  EXPECT_EQ(tegula_last_pending(&pending), TEGULA_RUNTIME_ERROR);
  EXPECT_EQ(tegula_end_memory_query(&bytes), TEGULA_RUNTIME_ERROR);
  EXPECT_EQ(tegula_wait(nullptr, nullptr, 0), TEGULA_INVALID_ARGUMENT);
  ASSERT_EQ(tegula_begin_stream(nullptr, nullptr), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_begin_stream(nullptr, nullptr), TEGULA_RUNTIME_ERROR);
  EXPECT_THAT(tegula_last_error(), HasSubstr("has not ended"));
  EXPECT_EQ(tegula_end_stream(), TEGULA_SUCCESS);
}

TEST(CStream, StatusesArriveFromAnyMemory) {
  for (const Memory memory : memory_kinds()) {
    Dense members(1, 3, 4);
    members(0, 1) = -1;
    PlacedMatrix a(Precision::d, members, {memory, gpus().empty() ? 0 : gpus()[0]});
    std::array<tegula_outcome, 3> outcomes{};
    tegula_pending* pending = nullptr;
    ASSERT_EQ(tegula_begin_stream(nullptr, nullptr), TEGULA_SUCCESS);
    const tegula_stack stack = tegula_strided_stack(tegula_dmatrix(a.view<double>().data(), 1, 1, 1), 3, 1);
    const tegula_status at_once = memory == Memory::device ? TEGULA_QUEUED : TEGULA_NOT_POSITIVE_DEFINITE;
    EXPECT_EQ(tegula_potrf_stack(TEGULA_LOWER, stack, outcomes.data()), at_once);
    EXPECT_EQ(outcomes[1].status, at_once);
    EXPECT_EQ(tegula_last_pending(&pending), TEGULA_SUCCESS);
    EXPECT_EQ(tegula_end_stream(), TEGULA_SUCCESS);

    EXPECT_EQ(tegula_wait(pending, outcomes.data(), 3), TEGULA_NOT_POSITIVE_DEFINITE);
    EXPECT_EQ(tegula_last_member(), 1);
    EXPECT_TRUE(outcomes[0].status == TEGULA_SUCCESS && outcomes[1].info == 1);
    EXPECT_EQ(a.read()(0, 2), 2.0);
  }
}

TEST(CStream, AllocatorIsAskedForWhatTheQuerySays) {
  TEGULA_REQUIRE_GPU();
  PlacedMatrix placed(Precision::d, Dense::identity(50), {Memory::device, gpus()[0]});
  const tegula_matrix a = tegula_dmatrix(placed.view<double>().data(), 50, 50, 50);
  size_t needed = 0;
  ASSERT_EQ(tegula_begin_memory_query(), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_potrf(TEGULA_LOWER, a), TEGULA_QUEUED);
  ASSERT_EQ(tegula_end_memory_query(&needed), TEGULA_SUCCESS);

  size_t asked = 0;
  const auto refuse = [](void* context, size_t bytes, int, void*) -> void* {
    *static_cast<size_t*>(context) = bytes;
    return nullptr;
  };
  const tegula_allocator allocator{refuse, [](void*, void*, size_t, int, void*) {}, nullptr, &asked};
  const tegula_stream_options options{&allocator, nullptr, 0, 0};
  ASSERT_EQ(tegula_begin_stream(nullptr, &options), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_potrf(TEGULA_LOWER, a), TEGULA_OUT_OF_MEMORY);
  EXPECT_EQ(tegula_last_call_changed(a.data), 0);
  EXPECT_EQ(tegula_end_stream(), TEGULA_SUCCESS);
  EXPECT_EQ(asked, needed);
}

}  // namespace
}  // namespace tegula::test
