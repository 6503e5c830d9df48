#include "testing/support/trial.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <stdexcept>

namespace tegula::test {
namespace {

template <class T>
T pick_from(Random& random, const std::vector<T>& choices) {
  return choices[static_cast<std::size_t>(random.below(std::ssize(choices)))];
}

std::string text(std::optional<Index> tile) { return tile ? std::to_string(*tile) : "default"; }

}  // namespace

Trial::Trial(Precision precision, const Size& size, Index number, std::uint64_t seed)
    : Random(precision, seed),
      size_(size),
      digits_(number),
      tile_tier_(below(3) == 0),
      mixed_tiles_(tile_tier_ && size.tile && below(2) == 0),
      on_stream_(!tile_tier_ && seed % 3 == 0) {
  const Memory memory = pick_from(*this, memory_kinds());
  if (below(2) == 0) common_memory_ = memory;
  // Only calls on one GPU's memory are queued.
  if (on_stream_ && seed % 4 != 0 && !gpus().empty()) common_memory_ = Memory::device;
  description_ = "m = " + std::to_string(size.m) + ", n = " + std::to_string(size.n) +
                 ", k = " + std::to_string(size.k) + ", tile = " + text(size.tile) +
                 (tile_tier_   ? ", on tile matrices"
                  : on_stream_ ? ", on a stream"
                               : ", on views");
}

Index Trial::next_digit(Index base) {
  const Index digit = digits_ % base;
  digits_ /= base;
  description_ += "; choice " + std::to_string(digit) + " of " + std::to_string(base);
  return digit;
}

Placement Trial::placement() {
  Placement placement;
  placement.layout = pick({Layout::column_major, Layout::row_major});
  placement.padding = pick({0, 1, 3});
  placement.offset = pick({0, 0, 1});
  placement.junk_is_nan = below(3) != 0;
  placement.memory = common_memory_.value_or(pick_from(*this, memory_kinds()));
  placement.device = pick_from(*this, gpus().empty() ? std::vector{0} : gpus());
  if (mixed_tiles_) placement.tile = *size_.tile + pick<Index>({0, 1, *size_.tile, *size_.tile + 3});
  description_ += std::string("\n  operand: ") + name_of(placement.memory) +
                  (placement.layout == Layout::column_major ? ", column-major" : ", row-major") +
                  ", padding " + std::to_string(placement.padding) + ", offset " +
                  std::to_string(placement.offset) +
                  (placement.junk_is_nan ? ", NaN junk" : ", finite junk") +
                  (mixed_tiles_ ? ", tile " + text(placement.tile) : "");
  return placement;
}

/// The results of a queued call that fails are undefined. So such a call is repeated as one that waits, which
/// must fail in the same way.
Result Trial::call_on_stream(const std::function<Result()>& call,
                             std::initializer_list<const Buffer*> buffers) {
  std::vector<std::vector<std::byte>> before;
  for (const Buffer* buffer : buffers) before.push_back(buffer->read());
  std::optional<OnStream> scope(std::in_place, nullptr);
  Result result = call();
  if (result.status.outcome() != Outcome::queued && result.status.outcome() != Outcome::success)
    return result;
  const auto repeat = [&] {
    for (std::size_t i = 0; i < before.size(); ++i) buffers.begin()[i]->write(before[i].data());
    scope.emplace(nullptr, StreamOptions{.waits = true});
    return call();
  };
  try {
    const Status status = scope->status().get();
    if (!result.status.ok()) result.status = status;
  } catch (const InvalidArgument&) {
    repeat();
    throw std::logic_error("only the queued call refuses its pivots");
  }
  if (result.status.ok()) return result;
  const Result repeated = repeat();
  EXPECT_EQ(result.status.message(), repeated.status.message());
  EXPECT_EQ(result.status.info(), repeated.status.info());
  return repeated;
}

void Trial::expect_inputs_unchanged(std::initializer_list<bool> unchanged) {
  int position = 0;
  for (const bool same : unchanged) {
    ++position;
    EXPECT_TRUE(same) << "operand " << position << " is an input, but has changed";
  }
}

void Numerics::sweep(const std::vector<Size>& sizes, const std::function<void(Trial&)>& check) {
  // Seeding by name gives each test its own choices, whichever tests run before it.
  const std::string name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  std::seed_seq name_seed(name.begin(), name.end());
  std::mt19937_64 seeds(name_seed);
  auto number = static_cast<Index>(seeds() % 1000);
  for (const Size& size : sizes) {
    if (HasFailure()) return;
    const ScopedTile tile(size.tile);
    Trial trial(GetParam(), size, number++, seeds());
    try {
      check(trial);
    } catch (const std::exception& error) {
      ADD_FAILURE() << "exception: " << error.what();
    }
    if (HasFailure()) ADD_FAILURE() << "in the case " << trial.description();
  }
}

std::vector<Size> edge_sizes() {
  constexpr std::array<Index, 3> widths = {1, 3, 70};
  std::vector<Size> sizes;
  const auto add = [&](std::optional<Index> tile, std::initializer_list<Index> orders) {
    const Index count = std::ssize(orders);
    for (Index i = 0; i < count; ++i) {
      // With tiles of one entry, 70 columns would take thousands of tasks.
      const Index k = widths[sizes.size() % (tile == 1 ? 2 : 3)];
      sizes.push_back({orders.begin()[i], tile, orders.begin()[(i + count / 2) % count], k});
    }
  };
  add({}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  add(1, {1, 2, 4});
  add(3, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  add(8, {7, 8, 9, 15, 16, 17, 33});
  add(32, {31, 32, 33, 63, 64, 65, 97});
  add(100, {99, 100, 101, 201});
  add({}, {32, 65, 127, 128, 129});
  return sizes;
}

std::vector<Size> large_sizes() { return {{333, 150, 290, 170}, {530, {}, 601, 300}}; }

std::vector<Size> repeated(Index count, const std::vector<Size>& sizes) {
  std::vector<Size> all;
  for (const Size& size : sizes) all.insert(all.end(), static_cast<std::size_t>(count), size);
  return all;
}

}  // namespace tegula::test
